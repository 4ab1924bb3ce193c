// Our own posts are known by a hidden marker, since the token may be a person's.

/** Raise it with any change to a marker's words. A marker that names none has version 1. */
const VERSION = 1;
const MARKER = /^<!-- supercode\b:? ?(?:v(\d{1,9})\b ?)?(.*?) ?-->\s*?$/gm;

export const LATER_MARKER = 'a later version of supercode has written on it; upgrade this one';

/** `words` must not hold `-->` or a line end. */
export function withMarker(text: string, words: string): string {
  return `${text}\n\n<!-- supercode v${VERSION} ${words} -->`.trimStart();
}

/** One that is quoted in a reply does not count. */
function lastMarker(text: string): { version: number; words: string } | null {
  const [found, version = '1', words = ''] = [...text.matchAll(MARKER)].at(-1) ?? [];
  return found ? { version: Number(version), words } : null;
}

/** Whether any version of supercode wrote the text. */
export function hasMarker(text: string): boolean {
  return lastMarker(text) !== null;
}

/** Such a post may already say what this version would, in words that it cannot read. */
export function hasLaterMarker(text: string): boolean {
  return (lastMarker(text)?.version ?? VERSION) > VERSION;
}

/** The words of the text's marker. Null if it has none, or one of a later version. */
export function markerIn(text: string): string | null {
  const marker = lastMarker(text);
  return marker && marker.version <= VERSION ? marker.words : null;
}
