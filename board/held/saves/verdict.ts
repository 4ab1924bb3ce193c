// Decides whether a save stands as it is, or which version it must be merged against.
import type { EditableText } from '../../backings/backing.js';
import { type Content, isSameContent, joined } from '../../model/content.js';
import { type Delta, deltaBetween, filledLines } from '../../model/delta/delta.js';
import type { FileVersions } from '../../state/versions.js';
import {
  coversSameLines,
  deletesPartOf,
  isOneThing,
  onlyDeletes,
  onlyRespells,
  overwritesAll,
  resolvesConflict,
} from './meant.js';
import {
  type Candidate,
  candidatesFor,
  mergedFrom,
  nearestOf,
  savesAfter,
  textOf,
} from './nearest.js';

/** What the person did, as far as `restore` cares: it can reverse an edit that typed nothing. */
export type Editing = 'typing' | 'no typing' | 'taking back';

/** A `plain` save came from the current text. A `meant` one is nearer to an older text, on purpose. */
export type Verdict = { readonly kind: 'plain' | 'meant'; readonly editing: Editing } | Stale;

export interface Stale {
  readonly kind: 'stale';
  readonly editing: Editing;
  readonly base: number | null;
  readonly baseText: Content | null;
}

export interface Save {
  readonly name: string;
  /** The text that the file should hold until now. */
  readonly head: Content;
  readonly saved: Content;
  readonly toSave: Delta;
  /**
   * A `late` save was followed by a write of ours, which its author cannot have seen. A `verb` wrote
   * on top of the save before, while that was still to be judged.
   */
  readonly origin: 'editor' | 'late' | 'verb';
  /** The text that a `verb` wrote on. */
  readonly under?: Content | null;
  /** Whether saves have just been crossing with writes. */
  readonly isInRace: boolean;
  readonly unwrittenMerges: readonly number[];
}

const LONG_END_BYTES = 64 * 1024;
/**
 * In a race a text is on disk too briefly for anyone to delete from it or to rearrange it, so the
 * words that differ count for more than the lines.
 */
const WORD_IN_RACE = 64;
const MEANT: Verdict = { kind: 'meant', editing: 'taking back' };

function editingOf(base: Candidate): Editing {
  return base.wordsTyped > 0 ? 'typing' : 'no typing';
}

/** Whether a save has the end of the text that it came from, which half a save would not. */
export function endsLike(saved: Content, base: Content): boolean {
  const last = deltaBetween(base, saved)?.at(-1);
  if (!last || last.below !== '') return true;
  const isLineCut =
    last.removed.startsWith(last.added) && last.removed.trim() !== last.added.trim();
  return !isLineCut && filledLines(last.added).length >= filledLines(last.removed).length;
}

/** Half of a big save takes long to judge, and the whole is about to replace it. */
export function lacksLongEnd({ toSave }: Save): boolean {
  const last = toSave.at(-1);
  return last?.below === '' && last.removed.length - last.added.length > LONG_END_BYTES;
}

export function verdictOn(save: Save, versions: FileVersions, text: EditableText): Verdict {
  return new Judge(save, candidatesFor(versions, save.toSave), text).verdict();
}

class Judge {
  private readonly head: Candidate | undefined;

  constructor(
    private readonly save: Save,
    private readonly candidates: readonly Candidate[],
    private readonly text: EditableText,
  ) {
    this.head = candidates.find(({ kind }) => kind !== 'buffer');
  }

  verdict(): Verdict {
    const { head, save } = this;
    const nearest = this.nearest();
    // With no base, a merge keeps all that either side has.
    if (!nearest) return { kind: 'stale', editing: 'typing', base: null, baseText: null };
    if (nearest === head) {
      return {
        kind: 'plain',
        editing: onlyDeletes(save.toSave) ? 'taking back' : editingOf(nearest),
      };
    }
    // An editor cannot take back what a merge has yet to put in the file.
    const canBeMeant = !head || this.wasInFile(head);
    if (canBeMeant && resolvesConflict(save.toSave)) return MEANT;
    if (save.origin !== 'editor' || save.isInRace) return this.stale(nearest);
    const likeliest = this.baseFrom(nearest);
    const base = this.wasInFile(likeliest) ? likeliest : nearest;
    if (!canBeMeant) return this.stale(base);
    if (base === head) return MEANT;
    const verdict = base.kind === 'buffer' ? this.afterBuffer(base) : this.afterWrites(base);
    // The save that it seems to take back may have been another editor's.
    return base === nearest ? verdict : { ...verdict, editing: 'taking back' };
  }

  /** Among the versions that the save's author can have seen. */
  private nearest(): Candidate | undefined {
    const { candidates, head, save } = this;
    if (save.origin === 'verb')
      return candidates.find(({ id }) => isSameContent(this.textOf(id), save.under ?? null));
    const isLate = save.origin === 'late';
    const seen = candidates.filter((each) => this.wasInFile(each) && (!isLate || each !== head));
    return nearestOf(seen, save.isInRace ? WORD_IN_RACE : 0);
  }

  private wasInFile({ id }: Candidate): boolean {
    return !this.save.unwrittenMerges.includes(id);
  }

  private stale(base: Candidate): Verdict {
    return {
      kind: 'stale',
      editing: editingOf(base),
      base: base.id,
      baseText: this.textOf(base.id),
    };
  }

  /**
   * An editor goes on from its own last save. A person who takes part of that save back leaves the
   * text nearer to the version before it, so this tells such an edit from a second editor's.
   */
  private baseFrom(nearest: Candidate): Candidate {
    const successor = savesAfter(this.candidates, nearest).at(-1);
    if (successor && this.takesBackPartOf(successor, nearest)) return successor;
    const last = this.candidates.find(({ kind }) => kind === 'save' || kind === 'buffer');
    const rivals = [successor, last].filter((each) => each !== undefined);
    return rivals.find((each) => each.id > nearest.id && this.reworks(each, nearest)) ?? nearest;
  }

  private takesBackPartOf(later: Candidate, nearest: Candidate): boolean {
    const isPastedBack =
      later.wordsTyped !== nearest.wordsTyped && later.wordsDeleted <= nearest.wordsDeleted;
    // An editor that lacks several edits is more likely a second one that was left open.
    const isUndone =
      nearest.total === 0 && (later.base === nearest.id || this.editFrom(later)?.length === 1);
    return isPastedBack || isUndone || this.isOneThingFrom(later);
  }

  /** Whether the save only deletes what `later` has, or goes on working on the lines that it changed. */
  private reworks(later: Candidate, nearest: Candidate): boolean {
    const edit = later.typed <= nearest.typed && this.editFrom(later);
    if (!edit) return false;
    return onlyDeletes(edit) || onlyRespells(edit) || coversSameLines(edit, this.editFrom(nearest));
  }

  /** The save is like one that was merged. Its editor has either gone on from that, or reloaded. */
  private afterBuffer(buffer: Candidate): Verdict {
    const { saved } = this.save;
    const merged = mergedFrom(this.candidates, buffer);
    if (!merged) return this.stale(buffer);
    if (isSameContent(saved, this.textOf(buffer.id))) {
      return this.lacksOnlySaves(buffer) ? MEANT : this.stale(buffer);
    }
    const edit = this.editFrom(merged);
    if (!edit || edit.length > buffer.delta.length) return this.stale(buffer);
    // Ticking a box that an agent has ticked too also leaves less than the merged text.
    const isDeleted = deletesPartOf(edit, buffer.delta) && !this.isOneThingFrom(buffer);
    const hasReloaded = isDeleted || this.isOneThingFrom(merged);
    if (!hasReloaded) return this.stale(buffer);
    return merged === this.head ? MEANT : this.stale(merged);
  }

  /** Whether the merge of a buffer put back nothing but what was typed into this file. */
  private lacksOnlySaves(buffer: Candidate): boolean {
    const opened = this.candidates.find(
      (each) => each.kind !== 'buffer' && savesAfter(this.candidates, each).includes(buffer),
    );
    return opened !== undefined && this.since(opened).every(({ kind }) => kind === 'save');
  }

  /** The save is like a text that the file had before the latest writes. */
  private afterWrites(base: Candidate): Verdict {
    const { head, save } = this;
    const kinds = new Set(this.since(base).map(({ kind }) => kind));
    // A verb that is run beside an open editor is often missing from its next save.
    const isDeletion = onlyDeletes(save.toSave) && (base.wordsDeleted === 0 || !kinds.has('own'));
    if (!kinds.has('other') && (base.total === 0 || isDeletion)) return MEANT;
    const addsNothing = base.wordsTyped === 0 || onlyDeletes(save.toSave);
    if (!head || !addsNothing || !this.isOneThingFrom(head)) return this.stale(this.lastSeen(base));
    // A blank line that was typed somewhere else shows an old buffer.
    const toBase = base.total === 0 ? deltaBetween(save.head, this.textOf(base.id)) : null;
    return toBase && save.toSave.length > toBase.length ? this.stale(base) : MEANT;
  }

  /**
   * A word or two in common do not show that the editor saw a write that it replaces. Going back
   * before that write keeps it as a comment.
   */
  private lastSeen(base: Candidate): Candidate {
    const earlier = this.candidates.find(({ id, kind }) => id < base.id && kind !== 'buffer');
    const isWeak = earlier && earlier.wordsTyped - base.wordsTyped <= base.wordsDeleted;
    const edit = isWeak && base.kind === 'other' && this.editFrom(base);
    return earlier && edit && overwritesAll(edit, base.delta) ? earlier : base;
  }

  /** The texts that the file has held since a version. */
  private since(version: Candidate): Candidate[] {
    return this.candidates.filter(({ id, kind }) => id > version.id && kind !== 'buffer');
  }

  private isOneThingFrom({ id }: Candidate): boolean {
    const { text, save } = this;
    const difference = text.compare(save.name, joined(this.textOf(id)), joined(save.saved));
    const [{ before, after } = { before: undefined, after: undefined }] = difference.cards;
    // A card that has moved to another file is there twice if the save stands.
    const holdsIt = (name: string): boolean =>
      joined(text.contentOf(name) ?? []).includes(after?.id.slice(2) ?? '');
    return (
      isOneThing(difference) &&
      (before !== undefined || !text.companionsOf(save.name).some(holdsIt))
    );
  }

  private editFrom({ id }: Candidate): Delta | null {
    return deltaBetween(this.textOf(id), this.save.saved);
  }

  private textOf(id: number): Content {
    const text = textOf(this.candidates, this.save.head, id);
    if (!text) throw new Error(`version ${id} of ${this.save.name} is not among the candidates`);
    return text;
  }
}
