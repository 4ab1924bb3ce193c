// An agent pays for every word, so a long answer is cut, with a note on what was left out.
import type { ShowJson } from '../contract/reading-verbs.js';
import type { CardJson } from '../contract/results.js';
import { specOf } from '../contract/verbs.js';
import type { DiffJson } from '../contract/work-verbs.js';
import { WorkflowError } from '../model/errors.js';
import type { Input, ToolVerb } from './arguments.js';

const MOST_ITEMS = 20;
const MOST_CHARACTERS = 400;
/** Many hosts give up on a call after a minute. */
export const LONGEST_WAIT_S = 50;

/** Ends a text that was cut, so that it is recognized if the agent sends it back to be stored. */
const CUT_MARK = '… [cut; `show` has all of it]';

type Note = (text: string) => void;

function takesDefaultLimit(verb: ToolVerb, input: Input): boolean {
  return specOf(verb).isPaged === true && input['limit'] === undefined;
}

function takesDefaultTimeout(input: Input): boolean {
  return input['wait'] === true && input['timeout'] === undefined;
}

export function boundedInput(verb: ToolVerb, input: Input): Input {
  const cutKey = ['body', 'result', 'summary'].find((key) => String(input[key]).includes(CUT_MARK));
  if (cutKey !== undefined) {
    const message = `that ${cutKey} was cut short by \`list\` or \`search\`, and would lose its end`;
    throw new WorkflowError('usage', message, 'Take the whole text from `show`.');
  }
  return {
    ...input,
    // Ask for one extra item, to learn whether any is left out.
    ...(takesDefaultLimit(verb, input) && { limit: MOST_ITEMS + 1 }),
    ...(takesDefaultTimeout(input) && { timeout: LONGEST_WAIT_S }),
  };
}

function cut(text: string): string {
  return text.length > MOST_CHARACTERS
    ? `${text.slice(0, MOST_CHARACTERS).toWellFormed()}${CUT_MARK}`
    : text;
}

/** A whole card in a list gets its long texts cut. */
function abridged(item: object): object {
  if (!('revision' in item)) return item;
  const card = item as CardJson;
  return { ...card, body: cut(card.body), result: card.result && cut(card.result) };
}

function withLatestHistory(shown: ShowJson, note: Note): ShowJson {
  for (const key of ['events', 'runs'] as const) {
    const { length } = shown[key];
    if (length > MOST_ITEMS) note(`Only the last ${MOST_ITEMS} of ${length} ${key} are shown.`);
  }
  return { ...shown, events: shown.events.slice(-MOST_ITEMS), runs: shown.runs.slice(-MOST_ITEMS) };
}

const MOST_PATCH_CHARACTERS = 50_000;

function withFewerPatches(diff: DiffJson, note: Note): DiffJson {
  let room = MOST_PATCH_CHARACTERS;
  const files = diff.files.map((file) => {
    const size = file.patch?.length ?? 0;
    if (size > room) return { ...file, patch: null };
    room -= size;
    return file;
  });
  if (files.every((file, at) => file === diff.files[at])) return diff;
  note(`Some patches are left out. \`git diff ${diff.base} ${diff.head} -- PATH\` shows one.`);
  return { ...diff, files, truncated: true };
}

/** `input` is as the agent gave it. */
export function boundedAnswer(verb: ToolVerb, input: Input, value: unknown, note: Note): unknown {
  if (verb === 'show') return withLatestHistory(value as ShowJson, note);
  if (verb === 'diff') return withFewerPatches(value as DiffJson, note);
  if (!Array.isArray(value)) return value;
  if (takesDefaultTimeout(input) && value.length === 0) {
    note(`Nothing came in ${LONGEST_WAIT_S} s. Call again, or give a \`timeout\`.`);
  }
  const isOver = takesDefaultLimit(verb, input) && value.length > MOST_ITEMS;
  if (isOver) note(`Only the first ${MOST_ITEMS} are shown. For more, give a \`limit\`.`);
  const items: object[] = isOver ? value.slice(0, MOST_ITEMS) : value;
  return items.map(abridged);
}
