// Reads one issue, and decides which of its text is trusted.
import { hash } from 'node:crypto';
import type { Card, Comment } from '../../model/card.js';
import { issueLine, issueNumberIn } from '../../model/issue-link.js';
import { bareLabel, bareName, distinctLabels } from '../../model/notation.js';
import { isLive } from '../../model/offer.js';
import { type Issue, type IssueComment, type IssueEvent, unlessGone } from '../forge.js';
import { hasLaterMarker, hasMarker, markerIn } from '../markers.js';
import type { Session } from '../part.js';
import { DELETED, closingMarker, pushedFrom } from './posts.js';
import type { Facts } from './records.js';
import {
  type IssueText,
  blockersIn,
  cleanLine,
  cleanText,
  revisionOfText,
  textOf,
} from './text.js';

export interface Reading {
  readonly issue: Issue;
  readonly earlier: Facts | undefined;
  readonly card: Card | undefined;
  /** A reopening up to this time has been dealt with. */
  readonly knownUntil: number;
}

/** The facts of an issue that has no text for a card. */
export const NO_FACTS: Facts = {
  version: null,
  updatedAt: 0,
  state: 'open',
  reopenedBy: null,
  wasReopened: false,
  fate: null,
  isWanted: false,
  labellings: 0,
  text: null,
  waitingEdit: null,
  labels: [],
  assignees: [],
  comments: [],
  blockers: [],
  deletion: null,
  unnotedClosing: 1,
  pushedFrom: null,
};

export function versionOf(issue: Issue, label: string): string {
  return hash('sha1', JSON.stringify([issue, label])).slice(0, 16);
}

/** A forge's label as a card spells it. */
export function cardLabelOf(label: string): string {
  return bareLabel(cleanLine(label));
}

export function isLabel(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function hasLabel({ labels }: Issue, label: string): boolean {
  return labels.some((each) => isLabel(each, label));
}

function cardCommentsOf(comments: readonly IssueComment[]): Comment[] {
  return comments
    .filter(({ body }) => !hasMarker(body))
    .map(({ author, body, createdAt }) => ({
      author: cleanLine(author),
      body: cleanText(body),
      createdAt: secondOf(createdAt),
    }))
    .filter(({ body }) => body !== '');
}

function secondOf(ms: number): number {
  return Math.floor(ms / 1000);
}

export class FactReader {
  constructor(
    private readonly session: Session,
    private readonly label: string,
  ) {}

  /** A writer's open issue with no comments costs no request of its own, but for its blockers. */
  async read(reading: Reading): Promise<Facts> {
    const { forge } = this.session;
    const { issue, earlier, card } = reading;
    const isWriters = await forge.canWrite(issue.author);
    const posts = issue.commentCount === 0 ? [] : await unlessGone(forge.comments(issue.number));
    const comments = await this.byWriters(posts ?? []);
    const note = comments.findLast(({ body }) => markerIn(body) === DELETED);
    const staysOpen =
      issue.state === 'open' && (earlier?.state ?? 'open') === 'open' && (!card || isLive(card));
    // Where a forge has no events, no label, closing or reopening is known to be a writer's.
    const needsEvents = !isWriters || !staysOpen || note !== undefined;
    const events = (needsEvents && (await unlessGone(forge.events(issue.number)))) || [];
    const closing = events.filter(({ kind }) => kind === 'closed').length + 1;
    const isClosingNoted = posts?.some(({ body }) => markerIn(body) === closingMarker(closing));
    const labellings = events.filter(
      (event) => event.kind === 'labelled' && isLabel(event.label, this.label),
    );
    const labelling = labellings.at(-1);
    const isVouchedFor = isWriters || (await this.isWriters(labelling));
    const isWanted = isVouchedFor && hasLabel(issue, this.label);
    const isLater = [...(isWriters ? [issue] : []), ...comments].some(({ body }) =>
      hasLaterMarker(body),
    );
    const offered = textOf(issue);
    const isTrusted =
      isWriters ||
      this.isAccepted(offered, reading) ||
      (isWanted && (await this.isAsLabelled(reading, labellings, events)));
    const text = isTrusted ? offered : (earlier?.text ?? null);
    const isLifted = note && labelling && labelling.at > note.createdAt;
    return {
      ...(await this.stateOf(reading, events)),
      version: versionOf(issue, this.label),
      updatedAt: issue.updatedAt,
      fate: null,
      isWanted,
      labellings: labellings.length,
      text,
      waitingEdit: isTrusted ? null : revisionOfText(offered),
      labels: distinctLabels(issue.labels.flatMap((each) => cardLabelOf(each) || [])),
      assignees: issue.assignees.flatMap((each) => bareName(cleanLine(each)) || []),
      comments: posts ? cardCommentsOf(comments) : (earlier?.comments ?? []),
      blockers: isWanted || card ? await this.blockersOf(issue, text ?? card) : [],
      deletion: note ? (isLifted ? 'lifted' : 'noted') : null,
      unnotedClosing: isClosingNoted || isLater ? null : closing,
      pushedFrom: isWriters ? pushedFrom(issue.body) : null,
      ...(isLater && { hasLaterMarker: true }),
    };
  }

  private async isWriters(event: IssueEvent | undefined): Promise<boolean> {
    return event !== undefined && this.session.forge.canWrite(event.actor);
  }

  private async byWriters(all: readonly IssueComment[]): Promise<IssueComment[]> {
    const kept: IssueComment[] = [];
    for (const each of all) if (await this.session.forge.canWrite(each.author)) kept.push(each);
    return kept;
  }

  private isAccepted(text: IssueText, { earlier, card }: Reading): boolean {
    const accepted = [
      earlier?.text && revisionOfText(earlier.text),
      card && issueLine(card, 'revision'),
      card && issueLine(card, 'acceptedEdit'),
    ];
    return accepted.includes(revisionOfText(text));
  }

  /**
   * Whether an outsider's text is what the writer saw who put the label on. Any later change, even a
   * writer's, may hide an edit, so then the forge has to say that there was none.
   */
  private async isAsLabelled(
    { issue, earlier, card }: Reading,
    labellings: readonly IssueEvent[],
    events: readonly IssueEvent[],
  ): Promise<boolean> {
    const labelling = labellings.at(-1);
    const isFirstSight = !card && !earlier?.isWanted;
    const isLabelledAgain = labellings.length > (earlier?.labellings ?? Infinity);
    if (!labelling || (!isFirstSight && !isLabelledAgain)) return false;
    for (const event of events.slice(events.indexOf(labelling)))
      if (event.kind === 'renamed' && !(await this.isWriters(event))) return false;
    if (secondOf(issue.updatedAt) <= secondOf(labelling.at)) return true;
    const editedAt = await this.session.forge.bodyEditedAt(issue.number);
    return editedAt !== null && secondOf(editedAt) < secondOf(labelling.at);
  }

  private async stateOf(
    { issue, earlier, knownUntil }: Reading,
    events: readonly IssueEvent[],
  ): Promise<Pick<Facts, 'state' | 'reopenedBy' | 'wasReopened'>> {
    const last = (kind: IssueEvent['kind']): IssueEvent | undefined =>
      events.findLast((event) => event.kind === kind);
    const reopening = last('reopened');
    const wasReopened = reopening !== undefined;
    if (issue.state === 'closed') {
      const isDone = issue.closeReason === 'completed' && (await this.isWriters(last('closed')));
      return { state: isDone ? 'done' : 'cancelled', reopenedBy: null, wasReopened };
    }
    const isNew = (earlier?.state ?? 'open') !== 'open' || (reopening?.at ?? 0) > knownUntil;
    if (!isNew) return { state: 'open', reopenedBy: null, wasReopened };
    const reopenedBy = (await this.isWriters(reopening)) ? 'writer' : 'outsider';
    return { state: 'open', reopenedBy, wasReopened };
  }

  private async blockersOf(issue: Issue, text: IssueText | undefined): Promise<Facts['blockers']> {
    const { forge, settings } = this.session;
    const native = (await forge.blockers(issue)).flatMap<number | string>((each) => {
      if (!each.isElsewhere) return each.number;
      return each.state === 'open' ? cleanLine(each.url) : [];
    });
    const written = (text ? blockersIn(text) : []).map((reference) => {
      const [repo = '', number] = reference.split('#');
      const isHere = repo === '' || repo.toLowerCase() === settings.repo.toLowerCase();
      return isHere ? Number(number) : (issueNumberIn(reference, settings) ?? reference);
    });
    return [...new Set([...native, ...written])].filter((each) => each !== issue.number);
  }
}
