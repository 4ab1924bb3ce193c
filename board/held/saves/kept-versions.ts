// Adds to the kept versions of one board's files, and reads them back.
import type { FileChange } from '../../backings/backing.js';
import { type Content, isSameContent } from '../../model/content.js';
import { Misfit, deltaBetween, findingDelta } from '../../model/delta/delta.js';
import { type Work, chunksOf } from '../../model/work.js';
import type { Effect } from '../../state/local-state.js';
import type { Reversal } from '../../state/overwrites.js';
import type { FileVersions, VersionKind } from '../../state/versions.js';
import type { Resources } from '../resources.js';
import { textOf } from './nearest.js';
import { UnwrittenMerges } from './unwritten-merges.js';
import type { Save } from './verdict.js';

type Head = readonly [name: string, content: Content];

const FILES_PER_STEP = 64;
/** A delta of so many may push the older versions out, in a commit that cannot pause. */
const MANY_HUNKS = 4096;

export class KeptVersions {
  /** The files whose newest version may have no checksum. */
  private readonly unchecked = new Set<string>();
  readonly unwrittenMerges: UnwrittenMerges;

  constructor(
    readonly board: string,
    private readonly resources: Pick<Resources, 'state' | 'log'>,
  ) {
    this.unwrittenMerges = new UnwrittenMerges(board, resources.state);
  }

  /** A file's versions start with the text that it had before it first changed. */
  started(name: string, head: Content): FileVersions {
    this.start([[name, head]]);
    return this.of(name);
  }

  /** Does the slow parts of `effectsOf` ahead, and gives the changes with their deltas. */
  *comparing(changes: readonly FileChange[]): Work<FileChange[]> {
    const compared: FileChange[] = [];
    for (const some of chunksOf(changes, FILES_PER_STEP)) {
      const heads: Head[] = [];
      for (const change of some) {
        const { name, before, after, places } = change;
        const delta = before && after && (yield* findingDelta(before, after, places));
        if (before && delta?.length) heads.push([name, before]);
        compared.push({ ...change, delta });
        if (!before || !delta || delta.length < MANY_HUNKS) continue;
        yield;
        this.resources.state.write(() => this.of(name).renewCopy(before));
      }
      yield;
      this.start(heads);
      yield;
    }
    return compared;
  }

  effectsOf(
    changes: readonly FileChange[],
    kind: VersionKind,
    base: number | null = null,
  ): Effect[] {
    const heads: Head[] = [];
    const effects = changes.flatMap(({ name, before, after, places, delta: known }): Effect[] => {
      if (!before) return [];
      const delta = known === undefined ? after && deltaBetween(before, after, places) : known;
      if (delta?.length === 0) return [];
      if (delta) heads.push([name, before]);
      const version = delta && { kind, base, delta };
      return [{ board: this.board, type: 'version', file: name, version }];
    });
    this.start(heads);
    return effects;
  }

  /** Keeps a save that stands, and gives the step back from it. */
  addSave({ name, head, toSave }: Save, kind: 'save' | 'other'): Reversal {
    const { state } = this.resources;
    const to = this.started(name, head).headId() ?? 0;
    const version = { kind, base: kind === 'save' ? to : null, delta: toSave };
    return {
      file: name,
      from: state.write(() => state.versions.add(this.board, name, version)),
      to,
    };
  }

  /**
   * Keeps a merge and its save. Gives the steps from the merged text to the save, and to the text
   * before it, where those differ from it.
   */
  addMerge(
    save: Save,
    base: number | null,
    changes: readonly FileChange[],
  ): Record<'toSave' | 'toBefore', Reversal | null> {
    const { state } = this.resources;
    const { name: file } = save;
    const before = this.started(file, save.head).headId() ?? 0;
    const own = changes.filter(({ name }) => name === file);
    const others = changes.filter(({ name }) => name !== file);
    const effects = [...this.effectsOf(own, 'save', before), ...this.effectsOf(others, 'other')];
    const delta = deltaBetween(own[0]?.after ?? save.head, save.saved);
    // A merge that gives the saved text has been in the file.
    const unwritten = delta?.length === 0 ? others : changes;
    return state.write(() => {
      state.applyAll(effects);
      for (const { name } of unwritten) {
        const merge = this.of(name).headId();
        if (merge !== undefined) state.apply(this.unwrittenMerges.add(name, merge));
      }
      const from = this.of(file).headId() ?? before;
      const to =
        delta?.length && state.versions.add(this.board, file, { kind: 'buffer', base, delta });
      return {
        toSave: to ? { file, from, to } : null,
        toBefore: from === before ? null : { file, from, to: before },
      };
    });
  }

  /** The effects of these files now holding their newest versions. */
  effectsOfHolding(names: readonly string[]): Effect[] {
    return names.flatMap((name) => this.unwrittenMerges.remove(name, this.of(name).headId()));
  }

  /** The two texts of a step; null if they are no longer kept. */
  textsOf({ file, from, to }: Reversal): { from: Content; to: Content } | null {
    const versions = this.of(file);
    if (versions.headId() === undefined) return null;
    const head = versions.head();
    const [start, end] = [from, to].map((id) => textOf(versions.newestFirst(), head, id));
    return start && end ? { from: start, to: end } : null;
  }

  /** The newest version of each file that now holds something else. */
  headsUnlike(contentOf: (name: string) => Content | null): Map<string, Content> {
    const heads = new Map<string, Content>();
    for (const name of this.resources.state.versions.files(this.board)) {
      const [versions, content] = [this.of(name), contentOf(name)];
      if (content && versions.hasChecksumOf(content)) continue;
      try {
        const head = versions.head();
        this.unchecked.add(name);
        if (!isSameContent(head, content)) heads.set(name, head);
      } catch (error) {
        if (!(error instanceof Misfit)) throw error;
        this.discard(name, error);
      }
    }
    return heads;
  }

  noteChecksums(headOf: (name: string) => Content | null): void {
    if (this.unchecked.size === 0) return;
    this.resources.state.write(() => {
      for (const name of this.unchecked) {
        const head = headOf(name);
        if (head) this.of(name).noteChecksum(head);
      }
    });
  }

  forget(name: string): void {
    this.resources.state.write(() => this.of(name).forget());
  }

  /** Drops versions that do not fit their file, as when local state was put back from a backup. */
  discard(name: string, misfit: Misfit): void {
    this.resources.log.failure(`reading the kept versions of ${name}, which are dropped`, misfit);
    this.forget(name);
  }

  of(name: string): FileVersions {
    return this.resources.state.versions.of(this.board, name);
  }

  /** In one transaction, since a write may change thousands of files. */
  private start(heads: readonly Head[]): void {
    const unkept = heads.filter(([name]) => this.of(name).headId() === undefined);
    if (unkept.length > 0) {
      this.resources.state.write(() => {
        for (const [name, head] of unkept) this.of(name).start(head);
      });
    }
    for (const [name] of heads) this.unchecked.add(name);
  }
}
