// What `push_work` does for the cards of one board: it pushes their work, and goes on from the work
// that others have pushed.
import { Git } from '../git/git.js';
import type { Card } from '../model/card.js';
import { RecordSet } from '../state/records.js';
import type { DispatchHost } from './host.js';
import { branchesOfBoards } from './placement.js';
import type { Tip } from './workspaces/branches.js';
import type { WorkspaceRequest } from './workspaces/locations.js';
import { type PushRecord, PushedBranch } from './workspaces/pushed-branch.js';
import {
  type CardBranch,
  NO_REMOTE,
  type RemoteView,
  WorkRemote,
} from './workspaces/work-remote.js';
import { workOf } from './workspaces/work-state.js';

const GIT_TIMEOUT_MS = 60_000;

export type WorkHost = Pick<DispatchHost, 'state' | 'boards' | 'workers'>;

export interface Incoming {
  /** By card, the pushed work. A blocker's is left out if this home has it. */
  readonly tips: ReadonlyMap<string, Tip>;
  readonly own: PushedBranch;
}

function keyOf(repository: string, { cardId, branch }: CardBranch): string {
  return JSON.stringify([cardId, branch, repository]);
}

export class SharedWork {
  readonly pushed: RecordSet<PushRecord>;

  constructor(
    private readonly host: WorkHost,
    private readonly board: string,
    private readonly signal?: AbortSignal,
  ) {
    this.pushed = new RecordSet(host.state, `pushed:${board}`);
  }

  gitIn(repository: string): Git {
    return new Git(repository, { timeoutMs: GIT_TIMEOUT_MS, signal: this.signal });
  }

  remoteOf(repository: string): Promise<WorkRemote | null> {
    return WorkRemote.of(this.gitIn(repository), branchesOfBoards(this.host.boards));
  }

  branchOf(
    remote: WorkRemote,
    view: RemoteView,
    repository: string,
    { cardId, branch }: CardBranch,
  ): PushedBranch {
    const card = { cardId, branch, repository };
    const key = keyOf(repository, card);
    return new PushedBranch(remote, view, card, {
      get: () => this.pushed.get(key),
      set: (record) => this.host.workers.records.save(this.pushed.put(key, record)),
    });
  }

  /** Pushes what the card's worktree holds, whichever branch that is on. */
  async push({ id: cardId, branch }: Card): Promise<void> {
    const workspace = this.host.workers.records.workspaces(this.board).get(cardId);
    const head = await workOf(workspace);
    if (!workspace?.repository || head === null) return;
    const { repository, path } = workspace;
    const card = { cardId, branch };
    if (this.pushed.get(keyOf(repository, card))?.pushed === head) return;
    const remote = await this.remoteOf(repository);
    if (!remote) throw new Error(NO_REMOTE);
    await this.branchOf(remote, await remote.look([card]), repository, card).push(path, head);
  }

  /** Fetches what others have pushed for a card and its blockers. Null if there is no remote. */
  async fetch(
    repository: string,
    request: CardBranch & Pick<WorkspaceRequest, 'blockers' | 'startsFromRemote'>,
  ): Promise<Incoming | null> {
    const remote = await this.remoteOf(repository);
    if (!remote) return null;
    const cards = [request, ...request.blockers];
    const view = await remote.look(cards);
    const tips = new Map<string, Tip>();
    for (const card of cards) {
      const { name, news, commit } = this.branchOf(remote, view, repository, card);
      const tip = card === request ? commit : news;
      if (tip !== null) tips.set(card.cardId, remote.tipOf(name, tip));
    }
    await remote.fetch([...tips.values()].map(({ commit }) => commit));
    if (request.startsFromRemote) await remote.fetchBase(view);
    return { tips, own: this.branchOf(remote, view, repository, request) };
  }
}
