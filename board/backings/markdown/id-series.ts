// Numbers a new card in the series that a file's own ids follow, such as `APP-13` after `APP-12`.
import { grouped } from '../../model/grouped.js';

/** `#190` is left out, since it is the number of an issue somewhere else. */
const IN_SERIES = /^([a-z][a-z\d]{0,15}-|t(?=\d{3}))(\d{1,12})[a-z]?$/i;

export function prefixOf(id: string): string | undefined {
  return IN_SERIES.exec(id)?.[1];
}

/** The prefix that a good part of these ids have. */
export function seriesOf(ids: readonly string[]): string | undefined {
  const prefixes = ids.map(prefixOf).filter((prefix) => prefix !== undefined);
  if (3 * prefixes.length < ids.length) return undefined;
  return [...grouped(prefixes, String)].toSorted(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

function mentionsOf(prefix: string): RegExp {
  return new RegExp(String.raw`(?<![a-z\d])${prefix}(\d{1,12})`, 'gi');
}

/** The ids above every one that these texts mention, so that none is an archived or a linked one. */
export function* freeIds(prefix: string, texts: readonly Buffer[]): Generator<string, never> {
  let highest = '0';
  for (const text of texts) {
    for (const [, number = ''] of text.toString('latin1').matchAll(mentionsOf(prefix))) {
      if (Number(number) > Number(highest)) highest = number;
    }
  }
  for (let next = Number(highest) + 1; ; next += 1)
    yield prefix + String(next).padStart(highest.length, '0');
}
