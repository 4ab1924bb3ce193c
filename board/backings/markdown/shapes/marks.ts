// A task with no checkbox says how it stands by a mark: it is struck through, or has an emoji or a
// status word at its start or its end.
import { onFirstUse } from '../../../model/remembering.js';
import type { Stage } from '../../../model/status.js';
import { stageOf } from '../../../model/vocabulary.js';

/** The marks of one line, each as it was written, with the spaces that go with it. */
export interface Marks {
  readonly stage: Stage | undefined;
  readonly lead: string;
  /** The text that is struck through; empty for the whole title. */
  readonly struck: string | null;
  readonly trail: string;
}

export const NO_MARKS: Marks = { stage: undefined, lead: '', struck: null, trail: '' };
export const STRUCK: Marks = { ...NO_MARKS, stage: 'done', struck: '' };

/** With GitHub's short codes for them. */
const EMOJI: readonly (readonly [Stage, readonly string[]])[] = [
  [
    'done',
    ['✅', '✔', '✓', '☑', ':white_check_mark:', ':heavy_check_mark:', ':ballot_box_with_check:'],
  ],
  ['running', ['🚧', '🔄', '🟨', ':construction:']],
  ['todo', ['⬜', '🔲', '☐', '⏳', '❌', ':white_large_square:', ':black_square_button:', ':x:']],
];
const SIGN = `(?:${EMOJI.flatMap(([, signs]) => signs).join('|')})\ufe0f?`;
const PHRASE = String.raw`[\p{L}][\p{L} '-]{0,23}`;
const DATE = String.raw`(?: \(?[\d./-]{4,10}\)?)?`;
const [BOLD, UNBOLD] = [String.raw`(?<bold>\*\*|)`, String.raw`\k<bold>`];
const TAGS = String.raw`(?: [#@]\S{1,200}){0,20}`;

const leadPattern = onFirstUse(
  () =>
    new RegExp(
      String.raw`^(?:(${SIGN})|\[(${PHRASE})\]|(DONE|WIP):?(?= )|\*\*(${PHRASE})(?::\*\*|\*\*:)(?= )|X(?= \p{Lu})) *`,
      'u',
    ),
);
const trailPatterns = onFirstUse(() =>
  [
    String.raw`(?: [-–—])? *(?<sign>${SIGN})(?: *${BOLD}\(?(?<word>${PHRASE})\)?${UNBOLD})?`,
    String.raw` +${BOLD}[(\[](?<word>${PHRASE})[)\]]${UNBOLD}`,
    String.raw` [-–—] ${BOLD}(?<word>${PHRASE})${UNBOLD}`,
    String.raw` +\((?<word>\p{L}{4,12}) (?:in|on|IN|ON) [^()]{1,30}\)`,
    String.raw`(?<! (?:as|be|is|not|to|when|AS|BE|IS|NOT|TO|WHEN)) ${BOLD}(?<word>DONE|COMPLETED)${UNBOLD}`,
  ].map((trail) => new RegExp(String.raw`${trail}${DATE}(?=(?:\*\*)?${TAGS}$)`, 'u')),
);
/** Marks are short, and so only this much of a long line is searched for them. */
const END_LENGTH = 300;

export function stageOfEmoji(text: string): Stage | undefined {
  const sign = new RegExp(SIGN, 'u').exec(text)?.[0].replace('\ufe0f', '');
  return (sign && EMOJI.find(([, signs]) => signs.includes(sign))?.[0]) || undefined;
}

/** Words such as `open` or `testing` say more often what a task is about. */
function stageOfWord(word: string): Stage | undefined {
  const stage = stageOf(word);
  if (stage === 'running') return /^(?:active|partial|running)$/i.test(word) ? undefined : stage;
  return stage === 'done' || stage === 'cancelled' ? stage : undefined;
}

function readLead(text: string): Pick<Marks, 'stage' | 'lead'> | null {
  const [lead, sign, bracketed, capitals, label] = leadPattern().exec(text) ?? [];
  if (lead === undefined || lead.length === text.length) return null;
  if (bracketed && text[lead.length] === '(') return null;
  const stage = sign ? stageOfEmoji(sign) : stageOfWord(bracketed ?? capitals ?? label ?? 'done');
  return stage ? { stage, lead } : null;
}

function readTrail(text: string): { stage: Stage; trail: string; at: number } | null {
  const skipped = Math.max(0, text.length - END_LENGTH);
  for (const pattern of trailPatterns()) {
    const match = pattern.exec(text.slice(skipped));
    const { sign, word } = match?.groups ?? {};
    if (!match || skipped + match.index === 0 || (sign && word && !stageOf(word))) continue;
    const stage = sign ? stageOfEmoji(sign) : stageOfWord(word ?? '');
    if (stage) return { stage, trail: match[0], at: skipped + match.index };
  }
  return null;
}

/** An id may stand before the stroke. `~~Redis~~ Postgres for the cache` only corrects a word. */
function readStroke(text: string): { struck: string; text: string } | null {
  const [whole, id = '', struck, rest = ''] =
    /^([\w#.-]*\d[ :—–-]+)?~~(.+?)~~(.*)$/s.exec(text) ?? [];
  if (whole === undefined || struck === undefined) return null;
  const isCorrection = /^\s*\p{L}/u.test(rest) && rest.length > struck.length;
  return isCorrection ? null : { struck, text: id + struck + rest };
}

/** Beside a checkbox, only a stroke is a mark. It never ticks the box: the task was dropped. */
export function readMarks(given: string, hasBox: boolean): { marks: Marks; text: string } {
  const lead = hasBox ? null : readLead(given);
  let text = given.slice(lead?.lead.length ?? 0);
  const trail = hasBox ? null : readTrail(text);
  if (trail) text = text.slice(0, trail.at) + text.slice(trail.at + trail.trail.length);
  const stroke = text.includes('~~') ? readStroke(text) : null;
  if (!lead && !trail && !stroke) return { marks: NO_MARKS, text };
  const stage = trail?.stage ?? lead?.stage ?? (hasBox ? 'cancelled' : 'done');
  const marks = {
    stage,
    lead: lead?.lead ?? '',
    struck: stroke?.struck ?? null,
    trail: trail?.trail ?? '',
  };
  return { marks, text: stroke?.text ?? text };
}

export function withMarks(text: string, { lead, struck, trail }: Marks): string {
  if (struck === null) return lead + text + trail;
  const isStillThere = struck !== '' && text.includes(struck);
  const words = isStillThere ? struck : text.replace(new RegExp(`${TAGS}$`), '');
  return lead + text.replace(words, () => `~~${words}~~`) + trail;
}
