const MOST_REMEMBERED = 10_000;

/** For work on a text that many cards share. */
export function remembering<T>(work: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    let result = known.get(text);
    if (result === undefined) {
      if (known.size === MOST_REMEMBERED) known.clear();
      known.set(text, (result = work(text)));
    }
    return result;
  };
}

/** For a value that is slow to make and that most starts do not need, such as a pattern with `\p`. */
export function onFirstUse<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}
