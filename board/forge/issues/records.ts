// What is kept of each issue in local state. All of it can be lost: the cards, the forge and the ledger have enough.
import type { Card, Comment } from '../../model/card.js';
import type { ForgeSettings } from '../../model/forge-settings.js';
import type { Effect, LocalState } from '../../state/local-state.js';
import { RecordSet } from '../../state/records.js';
import type { IssueText } from './text.js';

/** An issue as it was last read, with only the text that may reach a card. */
export interface Facts {
  /** A hash of its entry in a list. Null if it could change again with no change to that. */
  readonly version: string | null;
  readonly updatedAt: number;
  /** What its card would be. */
  readonly state: 'open' | 'done' | 'cancelled';
  /** Set if it was reopened since it was read before. */
  readonly reopenedBy: 'writer' | 'outsider' | null;
  /** Whether it was ever reopened. Known only if its events were read, as they are for a closed card. */
  readonly wasReopened: boolean;
  /** What became of an issue that is no longer there. */
  readonly fate: string | null;
  /** Whether it has the label, on the word of someone with write access. */
  readonly isWanted: boolean;
  /** How often the label was put on an outsider's issue. */
  readonly labellings: number;
  /** Null while no version of an outsider's text is accepted. */
  readonly text: IssueText | null;
  /** The revision of the outsider's text that waits for a person. */
  readonly waitingEdit: string | null;
  readonly labels: readonly string[];
  readonly assignees: readonly string[];
  readonly comments: readonly Comment[];
  /** Numbers in this repository, and the names of open issues elsewhere. */
  readonly blockers: readonly (number | string)[];
  /** Our note that its card was deleted. Putting the label on again lifts it. */
  readonly deletion: 'noted' | 'lifted' | null;
  /** The number of its next closing, from 1. Null if the note for that is there already. */
  readonly unnotedClosing: number | null;
  /** For an issue that `forge push` made. */
  readonly pushedFrom: Place | null;
  /** A later version has posted on it, so it gets no new card and no note. */
  readonly hasLaterMarker?: true;
}

export interface Place {
  readonly board: string;
  readonly id: string;
}

/** The parts of a card that follow its issue. */
export type Content = IssueText & Pick<Card, 'labels' | 'blockedBy' | 'comments'>;

/** How the card and the issue last stood to each other, which tells who has changed what since. */
export interface Link extends Place {
  readonly given: Content;
  readonly isIssueOpen: boolean;
  readonly isCardOpen: boolean;
  /** The reason of the pause that the card was given. If it has none now, a person lifted it. */
  readonly hold: string | null;
  readonly isDeletionNoted?: boolean;
}

export interface Tracked {
  readonly facts: Facts;
  readonly link: Link | null;
}

/** Times are Unix milliseconds, by the forge's clock. */
export interface Cursor {
  /** When this home first read the issues. */
  readonly firstAt: number;
  readonly since: number;
  /** Whether each blocker that has no card is open, by its number. */
  readonly isOpen: Readonly<Record<number, boolean>>;
}

/** Part of the records' kind, so that a release with another form starts afresh. */
const VERSION = 1;

/** The records of one repository, with a copy in memory. */
export class IssueRecords {
  readonly all: Map<number, Tracked>;
  cursor: Cursor | undefined;
  readonly repository: string;
  private readonly issues: RecordSet<Tracked>;
  private readonly cursors: RecordSet<Cursor>;

  constructor(
    private readonly state: LocalState,
    { url, repo }: ForgeSettings,
  ) {
    this.repository = `${new URL(url).hostname}/${repo.toLowerCase()}`;
    this.issues = new RecordSet(state, `issues ${VERSION}:${this.repository}`);
    this.cursors = new RecordSet(state, `issue cursors ${VERSION}`);
    this.all = new Map([...this.issues.all()].map(([key, each]) => [Number(key), each]));
    this.cursor = this.cursors.get(this.repository);
  }

  /** The same in every clone, so that two clones which each make the card make one card. */
  seedOf(number: number): string {
    return `${this.repository}#${number}`;
  }

  /** Call `remember` once these are stored. */
  effectsOf(changed: ReadonlyMap<number, Tracked | null>, cursor?: Cursor): Effect[] {
    return [
      ...[...changed].map(([number, each]) => this.issues.put(String(number), each)),
      ...(cursor ? [this.cursors.put(this.repository, cursor)] : []),
    ];
  }

  remember(changed: ReadonlyMap<number, Tracked | null>, cursor?: Cursor): void {
    for (const [number, each] of changed) {
      if (each) this.all.set(number, each);
      else this.all.delete(number);
    }
    this.cursor = cursor ?? this.cursor;
  }

  /** For what goes with no change to a card. */
  save(changed: ReadonlyMap<number, Tracked | null>, cursor?: Cursor): void {
    const apply = (): void => this.state.applyAll(this.effectsOf(changed, cursor));
    if (changed.size > 0) this.state.writeDurably(apply);
    else this.state.write(apply);
    this.remember(changed, cursor);
  }
}
