// The dispatcher's side of pull requests: where a card's work is, and when its workers are done.
import { realPathOf } from '../backings/durable.js';
import { type Git, fieldsOf } from '../git/git.js';
import type { Draft } from '../held/draft.js';
import type { HeldBoard } from '../held/held-board.js';
import { type Card, isOpen, withComment } from '../model/card.js';
import { messageOf } from '../model/errors.js';
import { valueOf } from '../model/fields.js';
import { isLanding, offerOf } from '../model/offer.js';
import { type PullState, hasOpenPull } from '../model/pull-state.js';
import { counted, excerpt } from '../model/text.js';
import { released } from '../workflow/card-states.js';
import { transition } from '../workflow/transition.js';
import { workerNameFor } from './candidates.js';
import { completionOf, finishWithoutPull } from './completion.js';
import type { DispatchHost } from './host.js';
import { DISPATCHER } from '../model/dispatcher-name.js';
import { type OfferContext, noticeOn, offerWork } from './offers.js';
import { workspaceConfigOf } from './placement.js';
import { FRESH_CARD, type Records } from './records.js';
import { type Settings, workerNamed } from './settings.js';
import { SharedWork, type WorkHost } from './shared-work.js';
import { holdOn } from './view.js';
import { Branches, hasLanded, isAncestor } from './workspaces/branches.js';
import { WorkspaceRefused, branchOfCard } from './workspaces/locations.js';
import { NO_REMOTE } from './workspaces/work-remote.js';
import { conflictsBetween, workIn, workOf } from './workspaces/work-state.js';

interface Proposal extends Record<'branch' | 'base' | 'head', string> {
  readonly hasLanded: boolean;
  push(): Promise<void>;
}

/** Whether one of the repository's remotes is `owner/name` on some host. */
async function isCloneOf(git: Git, repo: string): Promise<boolean> {
  const read = ['config', '-z', '--get-regexp', String.raw`^remote\..+\.url$`];
  const urls = fieldsOf(await git.run(read, { mayFindNothing: true }));
  return urls.some(
    (url) => /([^/:]+\/[^/]+?)(?:\.git)?\/*$/.exec(url)?.[1]?.toLowerCase() === repo.toLowerCase(),
  );
}

export class PullWork {
  private readonly records: Records;

  constructor(private readonly host: WorkHost & Pick<DispatchHost, 'home' | 'log'>) {
    this.records = host.workers.records;
  }

  private get settings(): Settings {
    return this.host.workers.file.settings;
  }

  isSteady(board: HeldBoard): boolean {
    return holdOn(board) === null;
  }

  has({ slug }: HeldBoard, card: Card): boolean {
    if (offerOf(card)) return this.host.workers.holdsOffer(slug, card);
    return this.records.workspaces(slug).get(card.id)?.kind === 'worktree';
  }

  isReady(board: HeldBoard, card: Card): boolean {
    const { records, settings } = this;
    if (card.status !== 'review' || !isOpen(card) || valueOf(card, 'claimedBy') !== null)
      return false;
    if (board.runs.openOn(card.id) || records.hasAttemptOn(board.slug, card.id)) return false;
    if (isLanding(card) || records.cards(board.slug).get(card.id)?.isPassed) return true;
    const state = board.stateAt(Math.floor(Date.now() / 1000));
    return !workerNamed(settings, workerNameFor(card, 'review', settings, state));
  }

  holdOnMerge(board: HeldBoard, card: Card): PullState | null {
    const { settings } = this;
    const move = completionOf(board.stateAt(Math.floor(Date.now() / 1000)), card);
    if ('refusal' in move) {
      const { code, message, say } = move.refusal;
      if (code === 'against_rule') return { name: 'awaiting approval', detail: say ?? message };
      return { name: 'held', detail: message };
    }
    // `request-review --reviewer` can name a person.
    const isAsked = card.implementer !== null && !workerNamed(settings, card.assignee);
    const isAwaited = (settings.approve === 'person' || isAsked) && !isLanding(card);
    return isAwaited ? { name: 'awaiting approval' } : null;
  }

  ownBranch({ id }: Card): string {
    return branchOfCard(id);
  }

  /** Whether its worktree has commits for the forge's repository; null with no worktree. It asks no remote. */
  async isForPull(slug: string, id: string): Promise<boolean | null> {
    const { host, settings } = this;
    const workspace = this.records.workspaces(slug).get(id);
    const head = await workOf(workspace);
    if (!workspace?.repository || head === null) return null;
    const board = host.boards.board(slug);
    const card = board.cards.get(id);
    if (card && hasOpenPull(card)) return true;
    const git = new SharedWork(host, slug).gitIn(workspace.repository);
    const own = workspaceConfigOf(host.home, board, settings).repository ?? workspace.repository;
    const isOwn = realPathOf(own) === realPathOf(workspace.repository);
    if (!isOwn && !(await isCloneOf(git, settings.forge?.repo ?? ''))) return false;
    const { tips } = await (await Branches.read(git)).defaultBranch();
    for (const { commit } of tips) if (await isAncestor(git, head, commit)) return false;
    return true;
  }

  async propose(slug: string, card: Card, signal: AbortSignal): Promise<Proposal | string | null> {
    const workspace = this.records.workspaces(slug).get(card.id);
    const isForPull = await this.isForPull(slug, card.id);
    if (workspace?.repository && isForPull === null && !hasOpenPull(card))
      return 'its worktree is gone, so its work cannot be pushed';
    if (!workspace?.repository || !isForPull) return null;
    const { path, repository } = workspace;
    const shared = new SharedWork(this.host, slug, signal);
    const request = { cardId: card.id, branch: card.branch, blockers: [], startsFromRemote: true };
    const incoming = await shared.fetch(repository, request);
    if (!incoming) throw new Error(NO_REMOTE);
    const { own } = incoming;
    try {
      await own.bringForward(path);
    } catch (error) {
      if (error instanceof WorkspaceRefused) return error.message;
      throw error;
    }
    const git = shared.gitIn(repository);
    const head = await workIn(git.in(path));
    const base = await (await Branches.read(git)).defaultBranch(true);
    return {
      branch: own.name,
      base: base.name,
      head,
      hasLanded: await hasLanded(git, base, head),
      push: () => own.push(path, head),
    };
  }

  async conflicts(
    slug: string,
    card: Card,
    { head, base }: Pick<Proposal, 'head' | 'base'>,
    signal: AbortSignal,
  ): Promise<string[] | null> {
    const workspace = this.records.workspaces(slug).get(card.id);
    if (!workspace?.repository) return null;
    try {
      const remote = await new SharedWork(this.host, slug, signal).remoteOf(workspace.repository);
      const view = await remote?.look([]);
      if (!remote || !view?.baseCommit || view.base.name !== base) return null;
      await remote.fetchBase(view);
      // Someone else may have pushed it.
      if (head !== (await workOf(workspace))) await remote.fetch([head]);
      return await conflictsBetween(remote.git, view.baseCommit, head);
    } catch (error) {
      this.host.log.line(`finding the conflicts of ${card.id}: ${messageOf(error)}`);
      return null;
    }
  }

  offer(draft: Draft, card: Card, commit: string, isUnseen: boolean = false): void {
    offerWork(this.contextOf(draft), card, commit);
    const cards = this.records.cards(draft.context.board);
    const record = cards.get(card.id);
    if (isUnseen && record) draft.add(cards.put(card.id, { ...record, isPassed: false }));
  }

  finishWithoutPull(draft: Draft, card: Card): void {
    finishWithoutPull(this.contextOf(draft), card);
  }

  sendBack(draft: Draft, card: Card, reason: string, text: string): void {
    const cards = this.records.cards(draft.context.board);
    const reviewRounds = (cards.get(card.id)?.reviewRounds ?? 0) + 1;
    draft.move(card, { to: 'todo', reason: text, record: { payload: { reason } } });
    draft.add(cards.put(card.id, { ...FRESH_CARD, reviewRounds }));
    if (reviewRounds < this.settings.review_limit) return;
    const why = `changes were asked for ${counted(reviewRounds, 'time')}, and now ${reason}`;
    this.setAside(draft, draft.cards.get(card.id) ?? card, why);
  }

  setAside(draft: Draft, card: Card, reason: string): void {
    const { board, now, runs } = draft.context;
    const current = (): Card => draft.cards.get(card.id) ?? card;
    if (card.status === 'review') draft.move(card, { to: 'todo' });
    const text = `${reason}\n\nRun \`unblock ${card.id}\` to have it worked on again.`;
    const edited = withComment(released(current(), runs.openOn(card.id)), DISPATCHER, text, now);
    const pause = { to: 'paused', reason: excerpt(reason, 400), edited } as const;
    draft.apply([transition(draft.board, current(), pause, { name: DISPATCHER, judgedAs: null })]);
    draft.add(this.records.cards(board).put(card.id, null));
    draft.add(noticeOn(this.contextOf(draft), 'gave_up', card, reason));
  }

  askForPerson(draft: Draft, card: Card, message: string): void {
    draft.add(noticeOn(this.contextOf(draft), 'needs_human', card, message));
  }

  private contextOf(draft: Draft): OfferContext {
    return { draft, records: this.records, settings: this.settings };
  }
}
