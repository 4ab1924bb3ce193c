// Verbs that move a card from one status to another.
import * as z from 'zod';
import { fieldValue, flag, id, json, line, lines, seconds, text, where, words } from './inputs.js';
import { PLACE } from './order-verbs.js';
import { PAST_LIMIT, cardVerb, eachCard, oneCard, optional } from './verb-spec.js';

const ids = z.array(line).min(1, 'is missing').describe('the cards');

export const WORKING_VERBS = {
  claim: cardVerb(
    {
      summary: 'Take a ready card and start a run on it',
      everyday: 8,
      details:
        'With no id it takes the first ready card that is unassigned or yours. The run lasts 900 s unless heartbeats extend it; then the card returns to todo. A claim made at a terminal expires only with --ttl.',
      example: 'claim --as coder --ttl 600',
      positionals: ['id'],
      servedBy: ['mcp', 'web'],
      answer: oneCard('Claimed'),
    },
    {
      id: optional(line, 'the card'),
      ttl: optional(seconds, 'how long the claim lasts without a heartbeat: seconds, or like 2h'),
      where,
      force: PAST_LIMIT,
    },
  ),
  heartbeat: cardVerb(
    {
      summary: 'Extend your claim',
      example: 'heartbeat t_1a2b --note "half way"',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Extended the claim on'),
    },
    { id, note: optional(line, 'progress, kept in the events') },
  ),
  reclaim: cardVerb(
    {
      summary: "Return a running card to todo, whoever's it is",
      example: 'reclaim t_1a2b',
      servedBy: ['web'],
      answer: oneCard('Reclaimed'),
      endsClaims: true,
    },
    { id, reason: optional(line, 'why, kept in the events') },
  ),
  'request-review': cardVerb(
    {
      summary: 'Send a card to review',
      example: 'request-review t_1a2b --reviewer ada --summary "Exports CSV"',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Requested review of'),
    },
    {
      id,
      summary: optional(text, "what was done; it becomes the card's result"),
      reviewer: optional(fieldValue('assignee'), 'who gets the card'),
      pr: optional(line, 'the address of the pull request'),
      pr_head: optional(line, 'the commit to review'),
      force: PAST_LIMIT,
    },
  ),
  'request-changes': cardVerb(
    {
      summary: 'Send a card in review back to its implementer',
      example: 'request-changes t_1a2b "The totals are off by one."',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Requested changes to'),
    },
    { id, text: words.describe('what to change; it becomes a comment') },
  ),
  complete: cardVerb(
    {
      summary: 'Mark cards done',
      everyday: 9,
      details:
        "Refused while a blocker, a subtask or an acceptance item is open, or another's claim is live.",
      example: 'complete t_1a2b --result "Shipped in 2.4"',
      flagAliases: { result: ['summary'] },
      servedBy: ['mcp', 'web'],
      answer: eachCard('Completed'),
    },
    {
      ids,
      result: optional(text, 'what came of it'),
      metadata: optional(json, 'JSON to keep with the card'),
      reviewed_sha: optional(line, 'refuse unless this is the commit sent to review'),
      force: optional(flag, 'complete it whatever is open'),
    },
  ),
  goto: cardVerb(
    {
      summary: 'Move a card to a status, by the transition that leads there',
      details: '`goto running` opens no run, so it never expires.',
      example: 'goto t_1a2b review',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Moved'),
      archives: true,
    },
    {
      id,
      status: line.describe('a status word, such as todo, doing, blocked or done'),
      force: optional(flag, "pass what is open, and a lane's limit"),
      ...PLACE,
    },
  ),
  block: cardVerb(
    {
      summary: 'Make a card wait for a card or a message, or else pause it',
      example: 'block t_1a2b "Needs the new schema" --on t_9f8e',
      positionals: ['id', 'reason'],
      servedBy: ['mcp', 'web'],
      answer: oneCard('Blocked'),
    },
    {
      id,
      reason: optional(words, 'why'),
      on: optional(lines, 'a card to wait for; can be repeated'),
      waiting_on: optional(lines, 'the id of a message to wait for; can be repeated'),
    },
  ),
  unblock: cardVerb(
    {
      summary: 'Lift pauses and message waits',
      details: 'Card blockers stay, unless --on names one.',
      example: 'unblock t_1a2b',
      servedBy: ['mcp', 'web'],
      answer: eachCard('Unblocked'),
    },
    {
      ids,
      on: optional(line, 'lift only the wait for this card or message'),
      reason: optional(words, 'why; it becomes a comment'),
    },
  ),
  pause: cardVerb(
    {
      summary: 'Hold a card',
      example: 'pause t_1a2b --reason "Waiting for legal"',
      servedBy: ['web'],
      answer: oneCard('Paused'),
    },
    { id, reason: optional(words, 'why') },
  ),
  resume: cardVerb(
    {
      summary: 'Lift a pause',
      example: 'resume t_1a2b',
      servedBy: ['web'],
      answer: oneCard('Resumed'),
    },
    { id },
  ),
  cancel: cardVerb(
    {
      summary: 'Close cards without doing them',
      example: 'cancel t_1a2b',
      servedBy: ['web'],
      answer: eachCard('Cancelled'),
    },
    { ids },
  ),
  reopen: cardVerb(
    {
      summary: 'Return closed or archived cards to todo',
      example: 'reopen t_1a2b',
      servedBy: ['web'],
      answer: eachCard('Reopened'),
      archives: true,
      takesClosedCards: true,
    },
    { ids },
  ),
  archive: cardVerb(
    {
      summary: 'Move cards to the archive',
      details: 'An archived done card still counts as done. An open card is cancelled.',
      example: 'archive --done',
      positionals: ['ids'],
      servedBy: ['web'],
      answer: eachCard('Archived'),
      archives: true,
    },
    { ids: optional(lines, 'the cards'), done: optional(flag, 'every done card') },
  ),
  unarchive: cardVerb(
    {
      summary: 'Bring a card back from the archive',
      example: 'unarchive t_1a2b',
      servedBy: ['web'],
      answer: oneCard('Unarchived'),
      archives: true,
      takesClosedCards: true,
    },
    { id },
  ),
};
