// Follows the files that people edit. Each save is judged against the kept versions of its file. It
// stands, or it is merged, and the merged text is written as the owner's own write.
import {
  type Backing,
  type EditableText,
  EditedMeanwhile,
  type FileChange,
  type LateSave,
  type PendingWrite,
} from '../../backings/backing.js';
import type { FileSet } from '../../backings/merge/versions.js';
import { type Content, isSameContent, joined } from '../../model/content.js';
import { Misfit, findingDelta } from '../../model/delta/delta.js';
import { messageOf } from '../../model/errors.js';
import type { Problem } from '../../model/problems.js';
import { type Work, atOnce } from '../../model/work.js';
import type { Effect } from '../../state/local-state.js';
import { type Commit, commitWrite, committingWrite, settleIntents } from '../intents.js';
import type { Resources } from '../resources.js';
import { CoveredSaves } from './covered.js';
import { withSteps } from './earlier-texts.js';
import { type GitChecks, type Question, questionAbout } from './git-checks.js';
import type { KeptVersions } from './kept-versions.js';
import { type Outcome, noOutcome } from './outcome.js';
import {
  type Save,
  type Stale,
  type Verdict,
  endsLike,
  lacksLongEnd,
  verdictOn,
} from './verdict.js';

/** How long after a late save the next ones count as racing with our writes. */
const RACE_MS = 1000;

interface Waiting extends Pick<Save, 'origin' | 'under'> {
  readonly content: Content | null;
  /** Whether git made it: known, still to be asked, or being asked. */
  byGit: boolean | Question | 'asked';
}

/** A file that holds, or has held, text that the board has not taken yet. */
interface Unsettled {
  /** The text that the file should hold, as far as its saves have been judged. */
  head: Content | null;
  /** The file's content when it was last looked at. */
  seen: Content | null;
  readonly queue: Waiting[];
  /** What a verb last made of a save that was still to be judged. */
  written?: Content | null;
  /** A content that may be half a save, and whether it will be merged if it is whole. */
  deferred?: { readonly content: Content | null; readonly isStale: boolean };
}

interface Host {
  readonly backing: Backing;
  readonly text: EditableText;
  readonly versions: KeptVersions;
  readonly gitChecks: GitChecks;
}

export class Saves {
  outcome: Outcome = noOutcome();
  /** The cards that a save changed, while git is asked whether it made that save. */
  private readonly inDoubt = new Set<string>();
  private readonly files = new Map<string, Unsettled>();
  private late: LateSave[] = [];
  private lastLateAt = -Infinity;
  private failure: Problem | null = null;
  private hasStarted = false;
  private readonly covered: CoveredSaves;

  constructor(
    private readonly host: Host,
    private readonly resources: Resources,
  ) {
    this.covered = new CoveredSaves(host.versions, resources.state);
  }

  /** Whether a save will be merged, once it has had its time to be finished. */
  get isMergeDue(): boolean {
    return [...this.files.values()].some(({ deferred }) => deferred?.isStale);
  }

  isInDoubt(cardId: string): boolean {
    return this.inDoubt.has(cardId) || this.failure !== null;
  }

  /** Notes the files that were read again. */
  note(changes: readonly FileChange[]): void {
    if (this.hasStarted) for (const { name, before } of changes) this.unsettled(name, before);
  }

  /** Takes the saves that our writes pushed aside, and says whether there were any. */
  collectLate(): boolean {
    const { text } = this.host;
    if (!this.hasStarted) return false;
    const found = text.replacing.collect();
    for (const { realPath, bytes } of found.filter((save) => save.bytes.length > 0)) {
      const { queue } = this.unsettled(text.nameOf(realPath));
      queue.push({ content: [bytes], origin: 'late', byGit: false });
    }
    this.late = this.late.concat(found);
    if (found.length > 0) this.lastLateAt = performance.now();
    return found.length > 0;
  }

  /** The write, made ready for `commit` to be quick. */
  *comparing<Write extends Pick<PendingWrite, 'files'>>(pending: Write): Work<Write> {
    if (!pending.files || !this.hasStarted || this.files.size > 0) return pending;
    return { ...pending, files: yield* this.host.versions.comparing(pending.files) };
  }

  /** As `commitWrite`, and what the write makes of each file is kept as a version. `isAlone` says that it is one verb's. */
  commit(
    pending: PendingWrite,
    effects: readonly Effect[],
    isOwn: boolean,
    isAlone = false,
  ): Commit {
    return atOnce(this.committing(pending, effects, isOwn, isAlone));
  }

  *committing(
    pending: PendingWrite,
    effects: readonly Effect[],
    isOwn: boolean,
    isAlone: boolean,
  ): Work<Commit> {
    const { text, versions } = this.host;
    // A write on top of a save that is not judged yet is judged after it, like one more save.
    const changes = (pending.files ?? []).filter(
      ({ name }) => this.hasStarted && !this.files.has(name),
    );
    const kept = versions.effectsOf(changes, isOwn ? 'own' : 'other');
    const isWhole = isAlone && changes.length === pending.files?.length;
    const logged = isWhole ? withSteps(effects, changes, kept, this.host) : effects;
    const covered = (pending.files ?? []).flatMap(({ name, after: written }) => {
      const { head, queue } = this.files.get(name) ?? {};
      const saved = queue?.[0]?.origin === 'editor' && queue[0].content;
      return head && saved && written ? this.covered.keep(name, { head, saved, written }) : [];
    });
    yield;
    const commit = yield* committingWrite(pending, logged.concat(kept, covered), this.resources);
    for (const { name, after } of pending.files ?? []) {
      const file = this.files.get(name);
      if (file) file.written = after;
    }
    // Where the backing has yet to read what was written, that must not pass for a save.
    for (const { name, after } of changes)
      if (text.contentOf(name) !== after) this.unsettled(name, after);
    return commit;
  }

  /**
   * Judges the saves and writes what their merges give. Says whether that is all done; if not, git
   * has to answer or a file has to be finished. Throws `EditedMeanwhile` if another save came first.
   */
  *settling(): Work<boolean> {
    // A file that looks half saved is given some time. A pause would use it up, with the file unread.
    return this.host.backing.unsteadyFor() > 0 ? atOnce(this.judging()) : yield* this.judging();
  }

  private *judging(): Work<boolean> {
    const { state } = this.resources;
    if (this.hasStarted && this.files.size + this.late.length === 0) return true;
    settleIntents(state);
    if (!this.hasStarted) this.start();
    let isJudged = true;
    for (const [name, file] of this.files)
      isJudged = (yield* this.judgeAll(name, file)) && isJudged;
    if (!isJudged) return false;
    const { text, versions } = this.host;
    const whole = [...this.files].filter(([name]) => !text.isBroken(name));
    const merged = whole.filter(([, { head, seen }]) => head && !isSameContent(head, seen));
    if (merged.length > 0)
      this.write(new Map(merged.map(([name, { head }]) => [name, joined(head ?? [])])));
    // A merge needs no write if the file has come to hold the same text.
    const effects = versions.effectsOfHolding(whole.map(([name]) => name));
    if (effects.length > 0) state.write(() => state.applyAll(effects));
    for (const [name] of whole) this.files.delete(name);
    if (this.files.size === 0) for (const save of this.late.splice(0)) save.discard();
    this.inDoubt.clear();
    this.failure = null;
    return true;
  }

  forgetOutcome(): void {
    this.outcome = noOutcome();
  }

  /** A merge that cannot be written. Until it is, reads show the file as it was saved. */
  problems(): Problem[] {
    return this.failure ? [this.failure] : [];
  }

  /** Lets the next owner see at once that the files are as this one left them. */
  leave(): void {
    this.host.versions.noteChecksums((name) =>
      this.files.has(name) ? null : this.host.text.contentOf(name),
    );
  }

  /** Finds the saves that were made while no owner was up. */
  private start(): void {
    const { versions, text } = this.host;
    for (const [name, head] of versions.headsUnlike((each) => text.contentOf(each))) {
      const file = this.unsettled(name, head);
      const saved = this.covered.under(name, head, text.contentOf(name));
      if (!saved) continue;
      file.queue.push({ content: saved, origin: 'editor', byGit: false });
      file.seen = saved;
      file.written = text.contentOf(name);
    }
    this.hasStarted = true;
    this.collectLate();
  }

  private unsettled(
    name: string,
    head: Content | null = this.host.text.contentOf(name),
  ): Unsettled {
    const file = this.files.get(name) ?? { head, seen: head, queue: [] };
    this.files.set(name, file);
    return file;
  }

  private *judgeAll(name: string, file: Unsettled): Work<boolean> {
    const { backing, text } = this.host;
    const content = text.contentOf(name);
    const isNew = !text.isBroken(name) && !isSameContent(content, file.seen);
    const isSteady = backing.unsteadyFor() === 0;
    if (isNew && isSteady) this.enqueue(name, file, content);
    for (let next = file.queue[0]; next; next = file.queue[0]) {
      if (!(yield* this.judge(name, file, next))) return false;
      file.queue.shift();
    }
    if (!isNew || isSteady) return true;
    // An old buffer lacks the newest cards, and so looks like half a save. Its end shows that it is not.
    if (file.deferred && file.deferred.content === content) return false;
    const save = yield* this.saveOf(name, file, { content, origin: 'editor' });
    const verdict = save && !lacksLongEnd(save) ? this.verdictOn(save) : null;
    file.deferred = { content, isStale: verdict?.kind === 'stale' };
    if (!save || verdict?.kind !== 'stale' || !endsLike(save.saved, verdict.baseText ?? []))
      return false;
    if (!(yield* this.judge(name, file, this.enqueue(name, file, content), verdict))) return false;
    file.queue.shift();
    return true;
  }

  private enqueue(name: string, file: Unsettled, content: Content | null): Waiting {
    const { text } = this.host;
    const isByVerb = isSameContent(content, file.written ?? null);
    const mayBeStale = content !== null && file.head !== null && !isByVerb;
    const byGit =
      mayBeStale && (text.hasConflict(name) || questionAbout(text.pathOf(name), content));
    const waiting: Waiting = isByVerb
      ? { content, origin: 'verb', under: file.seen, byGit }
      : { content, origin: 'editor', byGit };
    delete file.written;
    file.queue.push(waiting);
    file.seen = content;
    delete file.deferred;
    return waiting;
  }

  /** Null if the file has come or gone, or if too much differs to keep. */
  private *saveOf(
    name: string,
    { head }: Unsettled,
    { content: saved, origin, under }: Omit<Waiting, 'byGit'>,
  ): Work<Save | null> {
    const isInRace = performance.now() - this.lastLateAt < RACE_MS;
    const toSave = head && saved && (yield* findingDelta(head, saved));
    if (!toSave || !head || !saved) return null;
    const unwrittenMerges = this.host.versions.unwrittenMerges.of(name);
    return { name, head, saved, toSave, origin, under, isInRace, unwrittenMerges };
  }

  private verdictOn(save: Save): Verdict {
    const { versions, text } = this.host;
    try {
      return verdictOn(save, versions.started(save.name, save.head), text);
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      versions.discard(save.name, error);
      return verdictOn(save, versions.started(save.name, save.head), text);
    }
  }

  /** False while git has to answer. */
  private *judge(name: string, file: Unsettled, waiting: Waiting, known?: Verdict): Work<boolean> {
    const { versions } = this.host;
    const { content, origin, byGit } = waiting;
    if (byGit === 'asked') return false;
    const save = yield* this.saveOf(name, file, waiting);
    if (save?.toSave.length === 0) return true;
    if (!save) {
      if (file.head) versions.forget(name);
      file.head = content;
      return true;
    }
    const verdict = byGit === true ? null : (known ?? this.verdictOn(save));
    if (typeof byGit === 'function' && verdict?.kind !== 'plain')
      return this.ask(save, waiting, byGit);
    if (verdict?.kind === 'stale') {
      const isIdle = origin === 'late' && isSameContent(save.saved, verdict.baseText);
      if (!isIdle) yield* this.merge(save, verdict);
      return true;
    }
    const step = versions.addSave(save, byGit === true || origin === 'verb' ? 'other' : 'save');
    file.head = save.saved;
    if (verdict) this.outcome.edits.push({ editing: verdict.editing, reversal: step });
    else this.outcome.isByGit = true;
    return true;
  }

  private ask({ name, head, saved }: Save, waiting: Waiting, question: Question): false {
    const { text, gitChecks } = this.host;
    for (const { before, after } of text.compare(name, joined(head), joined(saved)).cards) {
      this.inDoubt.add((after ?? before)?.id ?? '');
    }
    waiting.byGit = 'asked';
    gitChecks.ask(question, (isByGit) => (waiting.byGit = isByGit));
    return false;
  }

  /** The save is on the side that wins, so where both changed a field, the person's value stands. */
  private *merge(save: Save, { base, baseText, editing }: Stale): Work {
    const { text, versions } = this.host;
    const only = (content: Content | null): FileSet =>
      new Map(content ? [[save.name, joined(content)]] : []);
    const ours = new Map(only(save.head));
    // The other files count as new, so that a card which has moved to one of them is found there.
    for (const name of text.companionsOf(save.name)) {
      const content = this.files.get(name)?.head ?? text.contentOf(name);
      if (content) ours.set(name, joined(content));
    }
    const merged = yield* text.merging({ base: only(baseText), ours, theirs: only(save.saved) });
    const changes = [...ours].flatMap(([name, before]) => {
      const after = merged.get(name);
      return after && !after.equals(before) ? [{ name, before: [before], after: [after] }] : [];
    });
    const { toSave, toBefore } = versions.addMerge(save, base, changes);
    for (const { name, after } of changes) this.unsettled(name).head = after;
    if (toSave) this.outcome.merged = toSave;
    if (toBefore) this.outcome.edits.push({ editing, reversal: toBefore });
  }

  private write(files: FileSet): void {
    const { backing, text, versions } = this.host;
    let isStaged = true;
    try {
      const putBack = text.stage(files);
      const pending = backing.prepare();
      const effects = versions.effectsOfHolding([...files.keys()]);
      isStaged = pending !== null && commitWrite(pending, effects, this.resources) === 'recovered';
      for (const [name, bytes] of files) this.unsettled(name).seen = [bytes];
      if (isStaged) throw new EditedMeanwhile('the merged text has to be read back');
      this.outcome.putBack.push(putBack);
    } catch (error) {
      const [name = ''] = files.keys();
      const message = `this was saved from an older text, and what it lacks cannot be put back yet: ${messageOf(error)}`;
      const problem = {
        code: 'stale_save',
        severity: 'error',
        message,
        path: text.pathOf(name),
        line: null,
      } as const;
      if (!(error instanceof EditedMeanwhile)) this.failure = problem;
      throw error;
    } finally {
      if (isStaged) backing.discard();
    }
  }
}
