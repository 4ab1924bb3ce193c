// Our own posts are known by a hidden marker, since the token may be a person's.

/** `words` must not hold `-->` or a line end. */
export function withMarker(text: string, words: string): string {
  return `${text}\n\n<!-- supercode ${words} -->`.trimStart();
}

/** The words of the text's marker. One that is quoted in a reply does not count. */
export function markerIn(text: string): string | null {
  return [...text.matchAll(/^<!-- supercode\b:? ?(.*?) ?-->\s*?$/gm)].at(-1)?.[1] ?? null;
}
