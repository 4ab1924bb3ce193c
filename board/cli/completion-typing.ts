// Reads a command line that is still being typed. It takes the quotes off, and runs nothing.

export type Quote = '' | "'" | '"';

interface Typed {
  /** The words that are finished. */
  readonly words: readonly string[];
  /** The word at the cursor, which may be empty. */
  readonly last: string;
  /** The quote that is still open. */
  readonly quote: Quote;
}

const PIECE = /(\s+)|'([^']*)('?)|"((?:\\.|[^"\\])*)\\?("?)|\\(.?)|[^\s'"\\]+/gs;

export function readTyped(line: string): Typed {
  const words: string[] = [];
  let last: string | null = null;
  let quote: Quote = '';
  for (const [piece, gap, single, singleEnd, double, doubleEnd, escaped] of line.matchAll(PIECE)) {
    if (gap !== undefined) {
      if (last !== null) words.push(last);
      last = null;
    } else if (escaped !== '\n') {
      const text = single ?? double?.replaceAll(/\\(["$\\`])/g, '$1') ?? escaped ?? piece;
      last = (last ?? '') + text;
      quote = singleEnd === '' ? "'" : doubleEnd === '' ? '"' : '';
    }
  }
  return { words, last: last ?? '', quote };
}

/** A path with its `~` and its exported variables filled in. */
export function expandedPath(path: string, env: NodeJS.ProcessEnv): string {
  return path
    .replace(/^~(?=\/|$)/, '$HOME')
    .replaceAll(
      /\$\{(\w+)\}|\$(\w+)/g,
      (all, braced?: string, bare?: string) => env[braced ?? bare ?? ''] ?? all,
    );
}
