// Settings that travel with a document: `<!-- supercode: {"lanes": {"Icebox": "triage"}} -->`.
import type { Lane } from '../../model/lanes.js';
import { excerpt } from '../../model/text.js';
import { nearestStatusWord, stageOf } from '../../model/vocabulary.js';
import { type JsonObject, isObject, isTextRecord } from '../json-text.js';

export type Layout = 'sections' | 'lanes';

export const CARD_KINDS = ['checkboxes', 'items', 'headings', 'rows'] as const;
export type CardKind = (typeof CARD_KINDS)[number];
/** The shapes that are cards in some files and prose in others. Checkboxes are cards in all. */
const GUESSED_KINDS = ['items', 'numbers', 'headings', 'rows'] as const;
export type GuessedKind = (typeof GUESSED_KINDS)[number];

/** Options from the configuration or a settings comment. The configuration wins. */
export interface LayoutOptions {
  readonly layout?: Layout | undefined;
  /** A status for each heading or status word that the vocabulary does not place. */
  readonly lanes?: Readonly<Record<string, string>> | undefined;
  /** The lanes of the board's workflow file, which outrank `lanes`. No comment holds this. */
  readonly defined?: readonly Lane[] | undefined;
  /** The lanes that the file had until lately. */
  readonly former?: readonly Lane[] | undefined;
  /** The one shape that is a card. */
  readonly cards?: CardKind | undefined;
  /** What a write has pinned: the shapes that were guessed, headings that are no lanes, and forms of id. */
  readonly reads?: readonly GuessedKind[] | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly ids?: readonly string[] | undefined;
}

export type FixedLayout = LayoutOptions & { readonly layout: Layout };

export const SETTINGS_COMMENT: RegExp = /^ {0,3}<!--\s{0,8}supercode\s?:/i;
/** Obsidian Kanban's settings block, which must stay at the end of the file. */
export const OBSIDIAN_SETTINGS: RegExp = /^ {0,3}%%\s{0,8}kanban[\w-]{0,20}:/i;
export const OBSIDIAN_FRONT_MATTER: RegExp =
  /^---\s(?:(?!\n---)[^]){0,4000}?^["']?kanban-plugin["']?\s?:/im;

const EXAMPLE = '<!-- supercode: {"lanes": {"Icebox": "triage"}} -->';

export interface SettingsReading {
  readonly settings: LayoutOptions;
  readonly problems: readonly string[];
}

export function unknownLaneWords(lanes: LayoutOptions['lanes']): string[] {
  return Object.entries(lanes ?? {})
    .filter(([, word]) => !stageOf(word))
    .map(
      ([name, word]) =>
        `"lanes" maps "${excerpt(name)}" to "${excerpt(word)}", which is not a status; did you mean "${nearestStatusWord(word)}"?`,
    );
}

function unread(cause: string): SettingsReading {
  const problem = `these settings are not read, since ${cause}; write them like ${EXAMPLE}`;
  return { settings: {}, problems: [problem] };
}

export function jsonOfComment(comment: string): string {
  return comment.slice(comment.indexOf(':') + 1, comment.indexOf('-->')).replaceAll('\u00a0', ' ');
}

export function readSettingsComment(comment: string): SettingsReading {
  let value: unknown;
  try {
    value = JSON.parse(jsonOfComment(comment));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return unread(`they are not JSON (${excerpt(error.message)})`);
  }
  if (!isObject(value)) return unread('they are not a JSON object');
  const { layout, lanes } = value;
  if (layout !== undefined && layout !== 'sections' && layout !== 'lanes') {
    return unread('"layout" is neither "sections" nor "lanes"');
  }
  if (lanes !== undefined && !isTextRecord(lanes)) {
    return unread('"lanes" does not give a status word for each heading');
  }
  const cards = CARD_KINDS.find((kind) => kind === value['cards']);
  if (cards !== value['cards']) return unread(`"cards" is not one of ${CARD_KINDS.join(', ')}`);
  const odd = ['reads', 'groups', 'ids'].find(
    (key) => value[key] !== undefined && !isTextList(value[key]),
  );
  if (odd) return unread(`"${odd}" is not a list of words`);
  const { reads: kinds, groups, ids } = value as Partial<Record<string, string[]>>;
  const reads = kinds && GUESSED_KINDS.filter((kind) => kinds.includes(kind));
  return {
    settings: { layout, lanes, cards, reads, groups, ids },
    problems: unknownLaneWords(lanes),
  };
}

function isTextList(value: unknown): boolean {
  return Array.isArray(value) && value.every((each) => typeof each === 'string');
}

/** The text of a comment's settings, which cannot end the comment. */
function settingsText(settings: LayoutOptions | JsonObject): string {
  return `supercode: ${JSON.stringify(settings).replaceAll('-->', '--\\u003e')}`;
}

export function settingsComment(settings: LayoutOptions | JsonObject): string {
  return `<!-- ${settingsText(settings)} -->`;
}

export function overridden(base: LayoutOptions, over: LayoutOptions): LayoutOptions {
  return {
    layout: over.layout ?? base.layout,
    lanes: { ...base.lanes, ...over.lanes },
    cards: over.cards ?? base.cards,
    reads: over.reads ?? base.reads,
    groups: [...(base.groups ?? []), ...(over.groups ?? [])],
    ids: [...(base.ids ?? []), ...(over.ids ?? [])],
  };
}
