// Two clones can give the same number to different cards. The published card keeps it, and ours
// takes the next that is free, wherever our files mention it.
import { joined } from '../../../model/content.js';
import type { FileSet, Trio, Versions } from '../../merge/versions.js';
import { fromUtf8, toUtf8 } from '../../text-encoding.js';
import { freeIds, prefixOf } from '../id-series.js';
import type { CardVersion } from './read-markdown.js';

/** Our files with the new numbers; null if no number was taken twice. */
export function renumbered(
  cards: readonly Trio<CardVersion>[],
  versions: Versions<FileSet>,
): FileSet | null {
  const newOn = (side: 'ours' | 'theirs', other: 'ours' | 'theirs'): string[] =>
    cards.flatMap((trio) =>
      !trio.base && !trio[other] && trio[side]?.isNamed ? trio[side].card.id : [],
    );
  const published = new Set(newOn('theirs', 'ours'));
  const taken = newOn('ours', 'theirs').filter((id) => published.has(id) && prefixOf(id));
  if (taken.length === 0) return null;
  const texts = Object.values(versions).flatMap((files) =>
    [...files.values()].map((bytes) => toUtf8(bytes).utf8),
  );
  const series = new Map<string, ReturnType<typeof freeIds>>();
  const numbers = new Map(
    taken.map((id) => {
      const prefix = prefixOf(id) ?? '';
      series.set(prefix, series.get(prefix) ?? freeIds(prefix, texts));
      return [id.toLowerCase(), series.get(prefix)?.next().value ?? id];
    }),
  );
  const ids = taken.join('|');
  const mention = new RegExp(String.raw`(?<![a-zA-Z\d])(?:${ids})(?![a-zA-Z\d])`, 'g');
  // A link may be in any letter case, but `notes/app-3.md` is a file's name.
  const link = new RegExp(String.raw`(?<![\w/-])(?:${ids})(?![\w/-]|\.\w)`, 'gi');
  const numberFor = (id: string): string => numbers.get(id.toLowerCase()) ?? id;
  const rewritten = [...versions.ours].map(([path, bytes]): [string, Buffer] => {
    const { utf8, encoding } = toUtf8(bytes);
    const text = utf8.toString('latin1').replaceAll(mention, numberFor).replaceAll(link, numberFor);
    return [path, joined(fromUtf8([Buffer.from(text, 'latin1')], encoding))];
  });
  return new Map(rewritten);
}
