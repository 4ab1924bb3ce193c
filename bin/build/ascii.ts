// One character outside ASCII makes Node decode a whole script, and hold it in two bytes for each
// character. `loadBundle` therefore reads its scripts as Latin-1, and they must be ASCII.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Plugin } from 'esbuild';

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/**
 * Escapes what esbuild leaves: regular expressions, and `String.raw` templates. A template keeps
 * the escape as written, so use `String.raw` with such characters only for patterns.
 */
export const asciiOnly: Plugin = {
  name: 'ascii-only',
  setup(bundler): void {
    bundler.initialOptions.write = false;
    bundler.onEnd(({ outputFiles = [] }) => {
      for (const { path, text } of outputFiles) {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, text.replaceAll(/[\u0080-\uffff]/g, escaped));
      }
    });
  },
};
