// A fast path for a new card with no subtasks, in a file of the usual form. `writeCard` reads the
// card again after each part that it adds, which is a fifth of the time of an import. That function
// defines the format, and a property test compares this with it.
import type { Card } from '../../model/card.js';
import { fieldNamed } from '../../model/field-keys.js';
import { FIELDS, isProperty } from '../../model/fields.js';
import type { Form } from './card-forms.js';
import type { Habits } from './card-text.js';
import { encodeBlock } from './escape.js';
import { writeComment, writeCriterion } from './item-text.js';
import { laneNamedBy } from './lane-words.js';
import { GROUP_TITLES, leadsFields } from './syntax.js';
import { isOwnId, titleText, writeTaggedTitle } from './titles.js';
import type { FamilyEdit } from './write-card.js';
import { fieldLinesOf, leadingLabels } from './write-fields.js';

const EMPTY_ITEM = '- [ ] \n';
const EMPTY_SECTION = /^#{1,5}\n$/;

function groupsOf({ acceptance, comments }: Card): [title: string, lines: string[]][] {
  const groups: [string, string[]][] = [
    [GROUP_TITLES.acceptance, acceptance.flatMap((item) => writeCriterion(item, '-', false))],
    [GROUP_TITLES.comments, comments.flatMap((comment) => writeComment(comment, '-', false))],
  ];
  return groups.filter(([, lines]) => lines.length > 0);
}

function bodyOf({ body }: Card, level: number): string[] {
  const setting = { level, isBody: true, amongItems: level === 0, strict: false };
  return body === '' ? [] : encodeBlock(body, setting);
}

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

function asSection(card: Card, hashes: string, habits: Habits): string[] {
  const title = titleText('', card.title, { strict: false, isHeading: true });
  const status = habits.manner().statusWords.get(card.status) ?? card.status;
  const fields = fieldLinesOf(card);
  const lines = fields.map(([key, value]) => `${key}: ${value}`);
  // Status and assignee have the first paragraph.
  const others = card.assignee === null ? 0 : 1;
  if (isProperty(fieldNamed(fields[others]?.[0] ?? ''))) lines.splice(others, 0, '');
  const body = bodyOf(card, hashes.length);
  return [
    `${hashes} ${card.id} — ${title}`,
    `${FIELDS.status.key}: ${status}`,
    ...lines,
    ...(body.length > 0 ? ['', ...body] : []),
    ...groupsOf(card).flatMap(([name, items]) => ['', `${hashes}# ${name}`, '', ...items]),
  ];
}

function asItem(card: Card): string[] {
  const style = { strict: false, isHeading: false, reads: 'inline fields' } as const;
  const onLines = { assignee: null, labels: leadingLabels(card) };
  const { text, fields: rest } = writeTaggedTitle('', card, onLines, style);
  const fields = fieldLinesOf({ ...card, assignee: rest.assignee, labels: rest.labels });
  if (fields[0] && !leadsFields(fields[0][0])) fields.unshift([FIELDS.priority.key, 'none']);
  const body = bodyOf(card, 0);
  const under = [
    ...fields.map(([key, value]) => `- ${key}: ${value}`),
    ...(body.length > 0 && fields.length > 0 ? [''] : []),
    ...body,
    ...groupsOf(card).flatMap(([name, items]) => [`- ${name}`, ...indented(items)]),
  ];
  const box = card.status === 'done' ? 'x' : ' ';
  return [`- [${box}] ${text} ^${card.id.replace('t_', 't-')}`, ...indented(under)];
}

/** Whether the lane says the card's status, and a new item there needs none of the file's own signs. */
function isPlainLane(card: Card, { seat, frame }: Form, edit: FamilyEdit, habits: Habits): boolean {
  const { boxes, hasTasksFields, hasKanbanDates, hasDoneDates } = habits.manner();
  const hasSigns = hasTasksFields || hasKanbanDates || hasDoneDates || edit.context.isObsidian;
  const usual = card.status === 'done' ? 'x' : ' ';
  const box = boxes.get(card.status) ?? (card.status === 'done' ? 'x' : (boxes.get('todo') ?? ' '));
  if (!seat || seat.table || frame !== '' || hasSigns || box !== usual) return false;
  const { stage, level, dash } = seat.lane;
  const isSaid = level > 0 && stage === card.status && card.status !== (dash ?? 'cancelled');
  return isSaid && card.paused === null && habits.indent === '  ';
}

/** The text of the card, in place of `original`. Null for any other card, or any other file. */
export function writePlainCard(
  original: string,
  habits: Habits,
  form: Form,
  edit: FamilyEdit,
): string | null {
  const [card, subtask] = edit.after;
  const isPlain = !edit.before && !subtask && card.alias === null && card.result === null;
  if (!isPlain || !isOwnId(card.id) || card.title === '' || habits.bullet !== '-') return null;
  const word = habits.manner().statusWords.get(card.status) ?? card.status;
  if (laneNamedBy(edit.context.defined, word, card.status)) return null;
  if (!form.seat && EMPTY_SECTION.test(original))
    return `${asSection(card, original.trim(), habits).join('\n')}\n`;
  // Any other start of a body has rules of its own for the gap above it.
  const isAsItem = original === EMPTY_ITEM && /^(?:\p{L}[^:\n]*(?:\n|$)|$)/u.test(card.body);
  return isAsItem && isPlainLane(card, form, edit, habits) ? `${asItem(card).join('\n')}\n` : null;
}
