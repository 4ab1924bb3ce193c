// Verbs that change what a card says.
import * as z from 'zod';
import {
  FIELD_FLAGS,
  PRIORITY,
  count,
  fieldValue,
  flag,
  id,
  label,
  line,
  lines,
  priority,
  text,
  words,
} from './inputs.js';
import { cardVerb, oneCard, optional, writeVerb } from './verb-spec.js';

export const EDITING_VERBS = {
  create: writeVerb(
    {
      summary: 'Add a card',
      everyday: 2,
      details: 'Lists under Acceptance and Tasks headings in the body become those sub-sections.',
      example: 'create "Export invoices" --assignee coder --priority high',
      flagAliases: { parent: ['blocked-by'] },
      servedBy: ['mcp', 'web'],
      answer: oneCard('Created'),
    },
    {
      title: line.describe('one line of up to 1,000 characters'),
      body: optional(text, 'markdown, up to 1 MiB'),
      parent: optional(lines, 'a card that must be done first; can be repeated'),
      priority: optional(priority, PRIORITY),
      label: optional(z.array(label), 'a label; can be repeated'),
      subtask_of: optional(line, 'make it a subtask of this card'),
      group: optional(line, 'the group to put it in, which is added if it is missing'),
      ...FIELD_FLAGS,
      firm: optional(flag, 'past --start-by, cancel it rather than start it'),
      is_milestone: optional(
        flag,
        'make it a milestone now, so that it cannot start before it has members',
      ),
      readable_id: optional(line, 'another name for the card, such as export-invoices'),
      status: optional(line, 'the status or lane to put it in; todo by default'),
      force: optional(flag, 'with --status, begin as running or done whatever is open'),
      triage: optional(flag, 'start it in triage'),
      no_start: optional(flag, 'create it paused'),
      idempotency_key: optional(line, 'repeating the request with this key gives the first card'),
    },
  ),
  edit: cardVerb(
    {
      summary: "Change a card's title, body or priority",
      everyday: 6,
      details:
        'An Acceptance list in the new body replaces the old one; a Tasks list adds the subtasks that are new.',
      example: 'edit t_1a2b --title "Export invoices as CSV"',
      aliases: ['specify'],
      servedBy: ['mcp', 'web'],
      answer: oneCard('Edited'),
    },
    {
      id,
      title: optional(line, 'the new title'),
      body: optional(text, 'the new body; an empty one clears it'),
      priority: optional(priority, PRIORITY),
    },
  ),
  set: cardVerb(
    {
      summary: 'Set one field, a known or a custom one',
      example: 'set t_1a2b labels "billing, api"',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Edited'),
      archives: true,
    },
    {
      id,
      field: line.describe('such as priority, labels, due, "Not before" or a custom field'),
      value: text.describe('the value; `none` clears it'),
    },
  ),
  assign: cardVerb(
    {
      summary: 'Give a card to someone',
      example: 'assign t_1a2b coder',
      servedBy: ['web'],
      answer: oneCard('Assigned'),
    },
    { id, name: fieldValue('assignee').describe('the assignee, or `none`') },
  ),
  move: cardVerb(
    {
      summary: 'Route a card to a machine',
      details: 'To change its status, use `goto`.',
      example: 'move t_1a2b build-box',
      servedBy: ['web'],
      answer: oneCard('Routed'),
    },
    { id, machine: fieldValue('machine').describe('the machine, or `none`') },
  ),
  link: cardVerb(
    {
      summary: 'Make one card wait for another',
      example: 'link t_9f8e t_1a2b',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Linked'),
    },
    {
      parent: line.describe('the card to do first'),
      child: line.describe('the card that waits'),
    },
  ),
  unlink: cardVerb(
    {
      summary: 'Remove a link',
      example: 'unlink t_9f8e t_1a2b',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Unlinked'),
    },
    { parent: line.describe('the blocker'), child: line.describe('the card that waits') },
  ),
  comment: cardVerb(
    {
      summary: 'Add a comment',
      everyday: 7,
      example: 'comment t_1a2b "Keep the tax column."',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Commented on'),
    },
    { id, text: words.describe('markdown, up to 1 MiB') },
  ),
  tick: cardVerb(
    {
      summary: 'Tick an acceptance item',
      example: 'tick t_1a2b 2',
      servedBy: ['mcp', 'web'],
      answer: oneCard('Ticked an item of'),
    },
    { id, item: count.describe('its number, from 1') },
  ),
  untick: cardVerb(
    {
      summary: 'Untick an acceptance item',
      example: 'untick t_1a2b 2',
      servedBy: ['web'],
      answer: oneCard('Unticked an item of'),
    },
    { id, item: count.describe('its number, from 1') },
  ),
};
