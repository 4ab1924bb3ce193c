// What Prettier and `markdownlint --fix` would change in a line of text.
import { onFirstUse } from '../../model/remembering.js';

const ALPHANUMERIC = String.raw`[\p{L}\p{N}]`;
/** With none of the characters that make a formatter rewrite a link's target. */
const TARGET = String.raw`[\w./][\w./:?=#%@+~,-]*(?:&\w+=[\w./:%+~,-]*)*`;

/** Markup that both leave as it is. Escapes would spoil it, so it is passed over. */
const STABLE = [
  '`[^`\\s](?:[^`]*[^`\\s])?`(?!`)',
  String.raw`<https?://${TARGET}>|<[\w.+-]+@[a-z\d]+(?:[.-][a-z\d]+)*>`,
  String.raw`\[#?${ALPHANUMERIC}+(?:[ .,'/#-]{1,2}(?<! {2})${ALPHANUMERIC}+)*\]\(${TARGET}\)(?!\[)`,
  `(?<=${ALPHANUMERIC})_+(?=${ALPHANUMERIC})`,
];

const UNSTABLE = [
  // One of these can pair with another on a later line of the paragraph.
  '[*_`]',
  // Prettier takes these for the start of a template's tag, and keeps all that follows as it is.
  String.raw`\{(?=[{%])`,
  // Runs of spaces become one space.
  String.raw`\t|(?<= ) `,
  // A bare address is put in angle brackets.
  String.raw`(?<=[hH][tT]{2}[pP][sS]?):(?=//)|(?<=(?<![A-Za-z\d])[wW]{3})\.`,
  String.raw`(?<=[\w.+-])@(?=[\w-]*\.[\w.-]*[A-Za-z])`,
  // A link's target is tidied, and `(text)[target]` is turned around.
  String.raw`(?<=\])\(|\)(?=\[)`,
];

const markupPattern = onFirstUse(
  () => new RegExp(`(${STABLE.join('|')})|${UNSTABLE.join('|')}`, 'gu'),
);

/** Replaces each character that a formatter would change, or that would make it change others. */
export function hideMarkup(line: string, reference: (character: string) => string): string {
  // A backslash would escape the start of stable markup, or of a reference.
  return line
    .replaceAll(/\\(?=[`<[])/g, reference)
    .replaceAll(markupPattern(), (found, stable?: string) => stable ?? reference(found))
    .replaceAll(/\\(?=&#\d)/g, reference);
}

/** markdownlint takes these off the end of a heading. */
const END_PUNCTUATION = '.,;:!。，；：！';

/** It also reads a last `#` as a closing one. */
export const HEADING_END: RegExp = new RegExp(`[${END_PUNCTUATION}#]$`);

export function withoutEndPunctuation(heading: string): string {
  let end = heading.length;
  while (end > 0 && END_PUNCTUATION.includes(heading.charAt(end - 1))) end -= 1;
  return heading.slice(0, end);
}
