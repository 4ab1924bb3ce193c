// The verbs that set up and run a home, and their answers.
import type { Status } from '../model/status.js';
import { BACKING_WORDS, type BackingWord } from './backing-names.js';
import type { FindingJson } from './dispatch-verbs.js';
import { flag, line, oneOf } from './inputs.js';
import type { ProblemJson } from './reading-verbs.js';
import {
  FRESH,
  answerOf,
  boardVerb,
  callerVerb,
  eitherVerb,
  homeVerb,
  optional,
} from './verb-spec.js';

export interface PublishJson {
  state: 'unknown' | 'published' | 'pending' | 'waiting' | 'failing';
  unpushed: number | null;
  since: number | null;
  error: string | null;
}

export interface BoardStatusJson {
  slug: string;
  backing: string | null;
  generation: number;
  loads: number;
  /** Null, like `problems`, while no owner has the board open. */
  cards: number | null;
  problems: number | null;
  sources: { path: string; trust: 'watched' | 'stale' | 'unwatched'; reason?: string }[];
  publish: PublishJson | null;
  /** How a save can be lost on this file system; null if it cannot, or no owner is up. */
  save_risk: string | null;
  /** Why the board cannot be opened, or its configuration not be read. */
  error: string | null;
}

export interface OwnerJson {
  pid: number;
  version: string;
  epoch: number;
  foreground: boolean;
}

/** A lane or a group, with its first few cards. */
export interface PlaceJson {
  /** A group's has those around it first. Empty for the cards that are in none. */
  name: string;
  /** Null for a group. */
  status: string | null;
  cards: number;
  examples: { id: string; title: string; status: string; workflow_status: string }[];
}

export interface InitJson {
  slug: string;
  home: string;
  backing: string;
  path: string;
  layout: string | null;
  commit: boolean;
  branch: string | null;
  /** False when the board was there already. */
  created: boolean;
  /** Whether this call made an empty document, folder or database, since none was there. */
  started: boolean;
  /** The settings that this call changed. */
  changed: string[];
  cards: number;
  by_status: Partial<Record<Status, number>>;
  /** The lanes whose status is a guess. */
  unplaced: ProblemJson[];
  /** What looks like a task and is not read as one. */
  unread: ProblemJson[];
  /** The other lists that are taken for prose. */
  prose: ProblemJson[];
  lanes: PlaceJson[];
  groups: PlaceJson[];
  /** Whether nothing was written, since it was only asked how the board would be read. */
  dry_run: boolean;
}

export interface BoardJson {
  slug: string;
  /** Null, like `path` and `cards`, for a board that cannot be opened. */
  backing: string | null;
  path: string | null;
  current: boolean;
  cards: number | null;
  by_status: Partial<Record<Status, number>>;
  error: string | null;
}

export interface RemovalJson {
  slug: string;
  /** Where the old data is now. */
  set_aside: string[];
}

export interface ConversionJson extends RemovalJson {
  from: string;
  backing: string;
  path: string;
  cards: number;
}

export interface StatusJson {
  owner: OwnerJson | null;
  /** The program that made this call. */
  caller: 'native' | 'node';
  boards: BoardStatusJson[];
  findings: FindingJson[];
}

const backing = oneOf(Object.keys(BACKING_WORDS) as BackingWord[]);
const backingNames: string[] = [...new Set(Object.values(BACKING_WORDS))];

function anyOf(words: readonly string[]): string {
  return `${words.slice(0, -1).join(', ')} or ${words.at(-1)}`;
}

const STORE_FLAGS = {
  document: optional(line, 'the markdown file; BOARD.md beside .supercode/ by default'),
  layout: optional(oneOf(['sections', 'lanes']), 'sections or lanes; detected by default'),
  folder: optional(line, 'the folder of a files board; inside the home by default'),
};

const INIT_FLAGS = {
  backing: optional(backing, anyOf(backingNames.with(0, 'markdown (the default; also ztrack)'))),
  ...STORE_FLAGS,
  cards: optional(
    oneOf(['checkboxes', 'items', 'headings', 'rows']),
    'what the cards of the document are: checkboxes, items, headings or rows; guessed by default',
  ),
  commit: optional(flag, 'commit, push and fetch changes, on the branch that is checked out now'),
  branch: optional(line, 'keep the board on this branch of its own, whatever is checked out'),
  pull: optional(
    oneOf(['board', 'always']),
    'which incoming commits to take unasked: board, or always',
  ),
  no_commit: optional(flag, 'stop committing changes'),
};

export const HOME_VERBS = {
  init: boardVerb(
    {
      summary: 'Make a board, or adopt a document, folder or database unchanged',
      everyday: 1,
      details: 'Repeating it changes only the settings given.',
      example: 'init --commit',
      servedBy: [],
      answer: answerOf<InitJson>(),
      makesHome: true,
    },
    {
      ...INIT_FLAGS,
      dry_run: optional(flag, 'show how the document would be read, and write nothing'),
    },
  ),
  boards: homeVerb(
    {
      summary: 'List, create, switch to, show or remove boards',
      details: '`create` takes the flags of `init`. `rm` sets the data aside under a dated name.',
      example: 'boards create ops --backing sqlite',
      positionals: ['action', 'slug'],
      servedBy: ['web'],
      answer: answerOf<BoardJson[] | BoardJson | InitJson | RemovalJson>(),
      makesHome: 'create',
    },
    {
      action: optional(
        oneOf(['list', 'ls', 'create', 'switch', 'show', 'rm']),
        'list (the default), create, switch, show or rm',
      ),
      slug: optional(line, "the board's name"),
      ...INIT_FLAGS,
    },
  ),
  convert: boardVerb(
    {
      summary: 'Move a board to another backing, layout or place',
      details:
        'It reads the new board back and compares each card, switches last, and sets the old data aside under a dated name.',
      example: 'convert --to sqlite',
      positionals: [],
      servedBy: [],
      answer: answerOf<ConversionJson>(),
    },
    {
      to: backing.describe(anyOf(backingNames)),
      ...STORE_FLAGS,
      force: optional(flag, 'go on even if the new backing cannot hold a card exactly'),
    },
  ),
  sync: boardVerb(
    {
      summary: 'Commit, fetch, merge and push now, and wait',
      details:
        "Exits 0 only when the board is published. It also waits up to 10 s for pushes of cards' work.",
      example: 'sync',
      servedBy: ['web'],
      answer: answerOf<PublishJson>(),
      reports: 'publishing',
    },
    {},
  ),
  'merge-driver': callerVerb(
    {
      summary: 'Merge three versions of a board file for git, or register that with --install',
      details: 'It writes the result to OURS, needs no home and starts no owner.',
      example: 'merge-driver --install',
      positionals: ['base', 'ours', 'theirs', 'path'],
      servedBy: [],
      answer: answerOf<{ installed: string[] }>(),
    },
    {
      base: optional(line, 'the common version; an empty file if there is none'),
      ours: optional(line, 'the version that is checked out'),
      theirs: optional(line, 'the other version'),
      path: optional(line, "the file's name in the repository"),
      install: optional(flag, "have git use it for this board's files, in this clone"),
    },
  ),
  'build-caller': callerVerb(
    {
      summary:
        'Build the native caller, which makes calls faster, and make it what `supercode` runs',
      details: 'It needs a C compiler: `cc`, or the one in CC. An install does this where it can.',
      example: 'build-caller',
      servedBy: [],
      answer: answerOf<{ path: string }>(),
    },
    {},
  ),
  status: eitherVerb(
    {
      summary: 'Show the owner, its boards and how publishing stands',
      details: 'It starts no owner, unless it has to fetch.',
      example: 'status --json',
      servedBy: ['web'],
      answer: answerOf<StatusJson>(),
      isReadOnly: true,
    },
    FRESH,
  ),
  serve: callerVerb(
    {
      summary: 'Run the owner in the foreground, for systemd or launchd',
      details: 'It takes over from an owner that a call started, and never leaves for being idle.',
      example: 'serve --verbose',
      servedBy: [],
      answer: answerOf<never>(),
    },
    { verbose: optional(flag, 'also print each call') },
  ),
  stop: eitherVerb(
    {
      summary: 'Have the owner finish its local commits and leave',
      details: 'It returns once the owner has gone.',
      example: 'stop',
      servedBy: [],
      answer: answerOf<{ stopped: boolean; pid: number | null }>(),
    },
    {},
  ),
};
