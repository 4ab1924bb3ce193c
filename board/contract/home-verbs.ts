import { flag, line, oneOf } from './inputs.js';
import { optional, verb } from './verb-spec.js';

export const HOME_VERBS = {
  init: verb(
    {
      summary: 'Make a board, or adopt an existing document unchanged',
      details: 'Repeating it changes only the settings given.',
      example: 'init --commit',
    },
    {
      backing: optional(oneOf(['markdown', 'ztrack']), 'how it is stored: markdown (also ztrack)'),
      document: optional(line, 'the markdown file; BOARD.md beside .supercode/ by default'),
      layout: optional(oneOf(['sections']), 'how cards are written: sections'),
      commit: optional(flag, 'commit and push changes on the branch that is checked out now'),
      no_commit: optional(flag, 'stop committing changes'),
    },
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
