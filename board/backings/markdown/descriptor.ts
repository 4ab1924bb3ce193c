import { mkdirSync } from 'node:fs';
import { basename, dirname, extname, resolve } from 'node:path';
import * as z from 'zod';
import { DEFAULT_BOARD } from '../../home/paths.js';
import type { Card } from '../../model/card.js';
import { joined } from '../../model/content.js';
import { WorkflowError, tooManyCards } from '../../model/errors.js';
import { WORKFLOW_STATUSES } from '../../model/status.js';
import { normalizeText } from '../../model/text.js';
import { stageOf } from '../../model/vocabulary.js';
import {
  type BackingDescriptor,
  type Settings,
  type StoreRequest,
  choice,
  filled,
} from '../descriptor.js';
import { saveFile } from '../durable.js';
import { looksBinary, toUtf8 } from '../text-encoding.js';
import { TrackedFile } from '../tracked-file.js';
import { hasTooManyCards } from './card-limit.js';
import { detectLayout, starterText } from './layout.js';
import { MarkdownBacking } from './markdown-backing.js';
import { ARCHIVE_SUFFIX, mergingMarkdown } from './merge/merge-markdown.js';
import { CARD_KINDS } from './settings.js';

/** The version of the rules for reading a document, which `init` notes in the settings. */
const RULES = 2;
const MARKDOWN_EXTENSION = /^(?:\.(?:md|mdx|markdown|mdown|mkd|txt|text|todo))?$/i;
const OTHER_FORMAT = /^\s*(?:\{\s*["}]|\[\s*[{["]\s*["\d{]|<\?xml|<!doctype|<html)/i;

const statusWord = z.string().refine((given) => stageOf(given) !== undefined, {
  error: `expected one of ${WORKFLOW_STATUSES.join(', ')}, paused or archived`,
});

/** A document as UTF-8; empty if it is missing. Throws if it is not text. */
function readDocument(path: string): Buffer {
  const file = new TrackedFile(path);
  file.refresh();
  const { utf8 } = toUtf8(joined(file.content ?? []));
  if (!looksBinary(utf8)) return utf8;
  throw new WorkflowError('board_unreadable', `${path} is not UTF-8 text`, 'Save it as UTF-8.');
}

/** A write would damage any other file. `isVouchedFor` passes an odd extension, but not another format. */
function requireMarkdown(file: string, text: Buffer, isVouchedFor: boolean): void {
  const hasOddName = text.length > 0 && !isVouchedFor && !MARKDOWN_EXTENSION.test(extname(file));
  if (!hasOddName && !OTHER_FORMAT.test(text.toString('utf8', 0, 200))) return;
  const hint = hasOddName ? 'If it is, give --layout too.' : 'Give a markdown file.';
  throw new WorkflowError(
    'board_unreadable',
    `${file} is not markdown, so it was left alone`,
    hint,
  );
}

function planSettings({
  slug,
  folder,
  before,
  path,
  layout,
  cards,
  inProject,
}: StoreRequest): Settings {
  const kept = typeof before['document'] === 'string' ? before['document'] : undefined;
  const name = slug === DEFAULT_BOARD ? 'BOARD.md' : `BOARD-${slug}.md`;
  const document = path ?? kept ?? inProject(name);
  const file = resolve(folder, document);
  const text = readDocument(file);
  const isKept = document === kept;
  if (!isKept) requireMarkdown(file, text, layout !== undefined);
  if (hasTooManyCards(text)) throw tooManyCards(file);
  if (cards && layout === 'sections') {
    throw new WorkflowError('usage', '--cards is for the lanes layout', 'Leave --layout out.');
  }
  // The first rules took any file in which they found no card for one of sections.
  const wasGuessed = before['rules'] === undefined && before['layout'] === 'sections';
  const keptLayout = isKept && !wasGuessed ? before['layout'] : undefined;
  const settled = layout ?? (cards && 'lanes') ?? keptLayout ?? detectLayout(text);
  const keptCards = isKept && settled === 'lanes' ? before['cards'] : undefined;
  return { document, layout: settled, cards: cards ?? keptCards, rules: RULES };
}

/** Markdown can hold white space only in the form that a verb stores. */
function normalize(card: Card): Card {
  const line = (text: string): string => text.trim().replaceAll(/(?<!\s)\s*[\r\n]\s*/g, ' ');
  return {
    ...card,
    title: line(card.title),
    body: normalizeText(card.body),
    result: normalizeText(card.result ?? '') || null,
    assignee: line(card.assignee ?? '') || null,
    paused: card.paused && { ...card.paused, reason: line(card.paused.reason ?? '') || null },
    acceptance: card.acceptance.map((item) => ({ ...item, text: line(item.text) })),
    comments: card.comments.map((comment) => ({ ...comment, body: normalizeText(comment.body) })),
    fields: Object.fromEntries(Object.entries(card.fields).map(([key, v]) => [key, line(v)])),
  };
}

export const markdown: BackingDescriptor = {
  name: 'markdown',
  title: 'markdown',
  store: 'document',
  isFolder: false,
  flags: ['document', 'layout', 'cards'],
  settings: {
    name: 'ztrack.json',
    schema: {
      document: filled.describe(
        "The markdown file with the cards, relative to this file's folder.",
      ),
      layout: choice('sections', 'lanes')
        .optional()
        .describe(
          'Whether cards are [sections](markdown.md) or are listed in [lanes](lanes.md). If it is not set, it is detected.',
        ),
      lanes: z
        .record(z.string(), statusWord)
        .optional()
        .describe('A status for each heading that needs one, as in `{"Icebox": "triage"}`.'),
      cards: choice(...CARD_KINDS)
        .optional()
        .describe('[What counts as a card](shapes.md). If it is not set, it is guessed.'),
      rules: z
        .int()
        .optional()
        .describe(
          'The version of the rules for reading a document, now 2. `init` writes it to [accept them](install.md#boards-that-are-now-read-differently).',
        ),
    },
    plan: planSettings,
  },
  companionSuffix: new RegExp(`^${ARCHIVE_SUFFIX.source}`),
  open: ({ path, layout, lanes, cards, defined }, tag) =>
    new MarkdownBacking(path, tag, { layout, lanes, cards, defined }),
  readsWithoutWriting: true,
  create({ path, layout = 'sections' }) {
    if (readDocument(path).length > 0) return false;
    mkdirSync(dirname(path), { recursive: true });
    saveFile(path, starterText(layout));
    return true;
  },
  normalize,
  git: {
    extension: '.md',
    mergeNeedsSettings: true,
    storeOf: (file) => file.replace(ARCHIVE_SUFFIX, ''),
    companions: (path) => [{ prefix: `${basename(path)}.archive`, suffix: '.md' }],
    merging: mergingMarkdown,
  },
};
