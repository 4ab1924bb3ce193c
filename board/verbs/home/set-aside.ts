// Puts a board's data out of use under dated names, and deletes nothing.
import { existsSync } from 'node:fs';
import { sep } from 'node:path';
import type { BoardConfig, ConfigSource } from '../../backings/config.js';
import { suffixesOf } from '../../backings/open.js';
import { type Rename, labelled } from '../../backings/renames.js';

/** The renames that move each file of a store to another path. */
export function storeRenames(config: Pick<BoardConfig, 'backing' | 'path'>, to: string): Rename[] {
  return suffixesOf(config).map((suffix) => [config.path + suffix, to + suffix]);
}

/** The settings go first, so that no board is ever left naming a store that is gone. */
export function asideRenames(source: ConfigSource, config: BoardConfig, date: string): Rename[] {
  const settings = config.backing === 'sqlite' ? [] : [source.files[config.backing].path];
  return [
    ...settings.filter(existsSync).map((path): Rename => [path, labelled(path, date)]),
    ...storeRenames(config, labelled(config.path, date)),
  ];
}

export function isInside(path: string, folder: string): boolean {
  return path.startsWith(folder + sep);
}
