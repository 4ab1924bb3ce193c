// How two versions of one document differ, read as the merge reads them.
import { isDeepStrictEqual } from 'node:util';
import { atOnce } from '../../../model/work.js';
import type { Difference } from '../../backing.js';
import { changedCards } from '../../identity.js';
import type { FixedLayout } from '../settings.js';
import { type FileToCut, cuttingFile } from './cut-versions.js';
import { isSameVersion } from './merge-card-text.js';
import { type DocumentEntry, readFiles } from './read-markdown.js';

export function compareMarkdown(
  file: FileToCut,
  options: FixedLayout,
  before: Buffer,
  after: Buffer,
): Difference {
  const cut = atOnce(
    cuttingFile(file, { base: before, ours: before, theirs: after }, options.layout),
  );
  const { cards, entries } = atOnce(readFiles([cut], options, true));
  const changed = cards.filter(({ base, theirs }) => !isSameVersion(base, theirs));
  // A card that stays in its lane has to keep its place too.
  const keys = new Map<DocumentEntry | undefined, string | null>();
  for (const [at, { base, theirs }] of changed.entries()) {
    const key =
      base && theirs && base.entry.lane?.name === theirs.entry.lane?.name ? `${at}` : null;
    for (const version of [base, theirs]) keys.set(version?.entry, key);
  }
  const rest = (list: readonly DocumentEntry[] = []): string[] =>
    list.flatMap((entry) => (keys.has(entry) ? (keys.get(entry) ?? []) : entry.text));
  const lists = entries.get(cut);
  const changes = changed.map(({ base, theirs }) =>
    changedCards(base?.family ?? [], theirs?.family ?? []),
  );
  const isRestyled = changes.some((pairs) => pairs.length === 0);
  return {
    cards: changes.flat(),
    inMore: isRestyled || !isDeepStrictEqual(rest(lists?.base), rest(lists?.theirs)),
  };
}
