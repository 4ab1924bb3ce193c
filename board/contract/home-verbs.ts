import { flag, line, oneOf } from './inputs.js';
import { optional, verb } from './verb-spec.js';

const backing = oneOf(['markdown', 'ztrack', 'files', 'sqlite']);

const STORE_FLAGS = {
  document: optional(line, 'the markdown file; BOARD.md beside .supercode/ by default'),
  layout: optional(oneOf(['sections', 'lanes']), 'sections or lanes; detected by default'),
  folder: optional(line, 'the folder of a files board; inside the home by default'),
};

const INIT_FLAGS = {
  backing: optional(backing, 'markdown (the default; also ztrack), files or sqlite'),
  ...STORE_FLAGS,
  commit: optional(flag, 'commit and push changes on the branch that is checked out now'),
  no_commit: optional(flag, 'stop committing changes'),
};

export const HOME_VERBS = {
  init: verb(
    {
      summary: 'Make a board, or adopt a document, folder or database unchanged',
      details: 'Repeating it changes only the settings given.',
      example: 'init --commit',
    },
    INIT_FLAGS,
  ),
  sync: verb(
    {
      summary: 'Commit and push now, and wait',
      details: 'Exits 0 only when the board is published.',
      example: 'sync',
    },
    {},
  ),
  status: verb(
    {
      summary: 'Show the owner, its boards and how publishing stands',
      details: 'It never starts an owner.',
      example: 'status --json',
    },
    {},
  ),
  serve: verb(
    {
      summary: 'Run the owner in the foreground, for systemd or launchd',
      details: 'It takes over from an owner that a call started, and never leaves for being idle.',
      example: 'serve --verbose',
    },
    { verbose: optional(flag, 'also print each call') },
  ),
  stop: verb(
    {
      summary: 'Have the owner finish its local commits and leave',
      details: 'It returns once the owner has gone.',
      example: 'stop',
    },
    {},
  ),
};
