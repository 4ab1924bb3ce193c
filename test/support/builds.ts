import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Test } from 'tap';
import { temporaryFolder } from './folders.js';
import { CHECKOUT } from './project.js';

/** Installs the build again in a folder, and gives its `dist`. It has its own compiled-code cache. */
export function copyBuildTo(folder: string): string {
  for (const name of ['dist', 'package.json'])
    cpSync(join(CHECKOUT, name), join(folder, name), { recursive: true });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
  return join(folder, 'dist');
}

type Opening = readonly [method: RegExp, statement: string];

/** A copy of the build with a statement inserted at the start of each of these methods, by file. */
export function buildWith(t: Test, files: Record<string, readonly Opening[]>): string {
  const dist = copyBuildTo(temporaryFolder(t));
  for (const [name, openings] of Object.entries(files)) {
    let code = readFileSync(join(dist, name), 'utf8');
    for (const [method, statement] of openings) {
      t.equal(code.match(new RegExp(method, 'g'))?.length, 1, `${method} is there to switch off`);
      code = code.replace(method, `$&${statement};`);
    }
    writeFileSync(join(dist, name), code);
  }
  return dist;
}
