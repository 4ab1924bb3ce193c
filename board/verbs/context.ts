// What a verb's handler is given.
import type { Roster } from '../cluster/owner/roster.js';
import type { Frame } from '../contract/history-verbs.js';
import type { OwnerJson, PublishJson } from '../contract/home-verbs.js';
import type { Parsed, Results, VerbName, VerbsWith } from '../contract/verbs.js';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import type { Pushes } from '../dispatch/pushes.js';
import type { Findings } from '../findings/findings.js';
import type { ForgeService } from '../forge/service.js';
import type { Boards } from '../held/boards.js';
import type { Deadlines } from '../held/deadlines.js';
import type { Draft } from '../held/draft.js';
import type { HeldBoard } from '../held/held-board.js';
import type { Audience } from '../held/long-work.js';
import type { Workers } from '../held/resources.js';
import type { Signal } from '../held/signal.js';
import type { SharedHistory } from '../history/shared-history.js';
import type { Home } from '../home/paths.js';
import type { Mail } from '../mail/mail.js';
import { type Work } from '../model/work.js';
import type { JobResult } from '../publish/job-runner.js';
import type { LocalState } from '../state/local-state.js';
import type { BoardState } from '../workflow/workflow.js';

export interface Caller {
  readonly requestId: string;
  readonly cwd: string;
  readonly namedHome: boolean;
  readonly board: string | undefined;
  readonly isAtTerminal: boolean;
  /** Set if the call began in the native caller. */
  readonly program?: 'native';
  /** The caller's TZ, where that is set. */
  readonly zone: string | undefined;
  /** Whether the caller has hung up, so that a call which waits can end. */
  readonly hungUp: AbortSignal;
  /** The run of the worker that is calling. */
  readonly run: string | undefined;
  /** Whether it gave a name to act as. */
  readonly isNamed: boolean;
  /** Finding the default name can take a call to git, so it is done only when needed. */
  readonly actor: () => Promise<string>;
  /** The name that a caller in this folder has when it gives none. */
  readonly usualActor: () => Promise<string>;
  readonly warn: (line: string) => void;
  /** Says what long work is doing now. */
  readonly progress: (line: string) => void;
}

export interface Publishing {
  reading(): PublishJson;
  warning(): string | null;
  worstDelay(): Exclude<JobResult, { kind: 'done' }> | undefined;
  staleNotice(): string | null;
  sync(): Promise<PublishJson>;
  fetch(): Promise<void>;
}

export interface Following {
  readonly after: string | undefined;
  /** Answer with what there is, rather than wait for a change. */
  readonly once: boolean;
  /** Ends the wait, so that the follower asks the next owner. */
  readonly leaving: AbortSignal;
  /** One board's changes with no snapshot, instead of everything. */
  readonly board: string | undefined;
  readonly warn: (line: string) => void;
}

/** What verbs need of the owner. */
export interface Services {
  readonly deadlines: Deadlines;
  readonly home: Home;
  readonly boards: Boards;
  readonly state: LocalState;
  readonly dispatcher: Dispatcher;
  readonly pushes: Pushes;
  readonly mail: Mail;
  readonly findings: Findings;
  readonly sharedHistory: SharedHistory;
  /** Null if the settings name no forge. */
  forge(): Promise<ForgeService | null>;
  /** Null if the settings name no engine. */
  roster(): Promise<Roster | null>;
  describeOwner(): OwnerJson;
  publishingOf(board: HeldBoard): Publishing | undefined;
  follow(request: Following): Promise<Frame[]>;
  leave(): void;
  /** Aborted once this owner takes no more calls. */
  readonly leaving: AbortSignal;
}

/** Ends a call that waits, so that its caller asks the next owner. */
export class OwnerLeaving extends Error {}

/** Waits for a change. Throws if the owner is leaving or the caller has hung up. */
export async function awaitSignal(
  { leaving }: Services,
  { hungUp }: Caller,
  signal: Pick<Signal, 'wait'>,
  longestMs: number = 1000,
): Promise<void> {
  if (leaving.aborted || hungUp.aborted) throw new OwnerLeaving();
  await signal.wait(longestMs, leaving, hungUp);
}

/** Long work that has changed nothing yet ends if its caller hangs up, or goes to the next owner. */
export function audienceOf({ leaving }: Services, { hungUp, progress }: Caller): Audience {
  return {
    progress,
    requireWanted(): void {
      if (leaving.aborted || hungUp.aborted) throw new OwnerLeaving();
    },
  };
}

export function boardOf({ boards }: Services, caller: Caller): HeldBoard {
  return boards.board(boards.slugFor(caller.board));
}

/** What a verb that reads is given. */
export interface View extends BoardState {
  readonly home: Home;
  readonly board: HeldBoard;
  readonly state: LocalState;
  /** Empty in a read that does not depend on who asks. */
  readonly actor: string;
  /** The caller's TZ, where that is set. */
  readonly zone: string | undefined;
  readonly warn: (line: string) => void;
}

/** A view with no actor, which drops warnings. */
export function viewOf({ home, state }: Pick<Services, 'home' | 'state'>, board: HeldBoard): View {
  const now = Math.floor(Date.now() / 1000);
  return {
    home,
    state,
    board,
    actor: '',
    zone: undefined,
    warn: (): void => {},
    ...board.stateAt(now),
  };
}

/** What a verb that writes is given. */
export interface Edit extends View {
  readonly draft: Draft;
  readonly workers: Workers;
  readonly isAtTerminal: boolean;
  /** What `--if-revision` asks for. */
  readonly revision: string | undefined;
}

type Awaitable<T> = T | Promise<T>;

/** These can change any number of cards, so their handlers give `Work`, which runs in time slices. */
export const LONG_WRITES = ['archive', 'undo', 'update'] as const;

/** A write runs inside the board's queue, so it cannot wait. */
export type Handler<Name extends VerbName> =
  Name extends VerbsWith<{ place: 'read' }>
    ? (view: View, input: Parsed<Name>) => Awaitable<Results[Name]>
    : Name extends (typeof LONG_WRITES)[number]
      ? (edit: Edit, input: Parsed<Name>) => Work<Results[Name]>
      : Name extends VerbsWith<{ place: 'write' }>
        ? (edit: Edit, input: Parsed<Name>) => Results[Name]
        : (services: Services, caller: Caller, input: Parsed<Name>) => Awaitable<Results[Name]>;

export type Handlers = { readonly [Name in VerbName]?: Handler<Name> };

/** Stores a write's answer with it, so that a retried request gets that answer and writes nothing. */
export function storeAnswer({ draft, board, now }: Edit, request: string, value: unknown): void {
  draft.add({ board: board.slug, type: 'answer', request, answer: JSON.stringify(value), at: now });
}

/** The answer that this request got from an owner that died before it could give it. */
export function earlierAnswer<T>({ state }: Services, caller: Caller): T | undefined {
  return state.requests.answerTo(caller.requestId)?.value as T | undefined;
}
