// With `core.precomposeUnicode`, git on macOS stores "é" as one character, although the disk may
// spell it as a letter and an accent. These translate between the two spellings.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fullStamp, statOf } from '../backings/tracked-file.js';
import type { GitConfig } from './git-config.js';

/** macOS leaves these three ranges as they are. */
const COMPOSABLE = /[^\u2000-\u2fff\uf900-\ufaff\u{2f800}-\u{2faff}]+/gu;

export function isPrecomposing(config: GitConfig): boolean {
  // A key with no value is true.
  return !/^(?:false|no|off|0)$/i.test(config.get('core.precomposeunicode') ?? 'false');
}

export function precomposed(name: string): string {
  return name.replaceAll(COMPOSABLE, (part) => part.normalize('NFC'));
}

/** Finds how the disk spells git's names, since a board knows its files by that spelling. */
export class DiskSpellings {
  private readonly listings = new Map<string, { stamp: string; names: Map<string, string> }>();

  pathOf(root: string, name: string): string {
    return name.split('/').reduce((folder, part) => join(folder, this.find(folder, part)), root);
  }

  private find(folder: string, name: string): string {
    const stats = name === name.normalize('NFD') ? undefined : statOf(folder);
    if (!stats?.isDirectory()) return name;
    const stamp = fullStamp(stats);
    let listing = this.listings.get(folder);
    if (listing?.stamp !== stamp) {
      const names = new Map(readdirSync(folder).map((found) => [precomposed(found), found]));
      this.listings.set(folder, (listing = { stamp, names }));
    }
    return listing.names.get(name) ?? name;
  }
}
