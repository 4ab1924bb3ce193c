import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { cannotWrite, systemCode } from '../model/errors.js';
import { type Work, STRIDE, chunksOf } from '../model/work.js';
import { syncFileSystem } from './sync-file-system.js';
import { statOf } from './tracked-file.js';

/** Resolves symlinks, also in a path that does not exist yet. */
export function realPathOf(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw error;
  }
  const folder = realPathOf(dirname(path));
  try {
    return realPathOf(resolve(folder, fs.readlinkSync(path)));
  } catch (error) {
    if (systemCode(error) !== 'ENOENT' && systemCode(error) !== 'EINVAL') throw error;
    return join(folder, basename(path));
  }
}

export function syncFolder(path: string): void {
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function writeAll(fd: number, content: readonly Buffer[]): void {
  let rest = content.filter((slice) => slice.length > 0);
  while (rest.length > 0) {
    // A full disk first shows as a short write; the next call gives the error.
    let written = fs.writevSync(fd, rest);
    rest = rest.flatMap((slice) => {
      const taken = Math.min(written, slice.length);
      written -= taken;
      return taken === slice.length ? [] : [slice.subarray(taken)];
    });
  }
}

function copyOwnership(fd: number, like: fs.BigIntStats): void {
  const own = fs.fstatSync(fd, { bigint: true });
  try {
    if (own.uid !== like.uid || own.gid !== like.gid) {
      fs.fchownSync(fd, own.uid === 0n ? Number(like.uid) : -1, Number(like.gid));
    }
  } catch (error) {
    // Only members of a group may give it a file; an editor would lose the group too.
    if (systemCode(error) !== 'EPERM') throw error;
  }
  fs.fchmodSync(fd, Number(like.mode) & 0o7777);
}

/** What is there already is removed and never opened, since it could be a link. */
function openNew(path: string): number {
  try {
    return fs.openSync(path, 'wx');
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
    fs.rmSync(path, { force: true });
    return fs.openSync(path, 'wx');
  }
}

function createFile(
  path: string,
  content: readonly Buffer[],
  like: fs.BigIntStats | undefined,
  syncs: boolean,
): void {
  const fd = openNew(path);
  try {
    if (like) copyOwnership(fd, like);
    writeAll(fd, content);
    if (syncs) fs.fsyncSync(fd);
  } catch (error) {
    fs.rmSync(path, { force: true });
    // An error from a file descriptor has no path, so add the folder.
    throw cannotWrite(`in ${dirname(path)}`, error);
  } finally {
    fs.closeSync(fd);
  }
}

/** Creates a file and fsyncs it, with the mode and owner of the file it will replace. */
export function writeNewFile(
  path: string,
  content: readonly Buffer[],
  like?: fs.BigIntStats,
): void {
  createFile(path, content, like, true);
}

/** From this many files on, flushing their file system is quicker, although others write to it too. */
const MANY_FILES = 100;
/** A flush cannot pause, so it must not have much to write. */
const FILES_PER_FLUSH = 2048;

export interface NewFile {
  readonly path: string;
  readonly content: readonly Buffer[];
  readonly like: fs.BigIntStats | undefined;
}

/** As `writeNewFile`, and quicker for many files of one folder. */
export function* writingNewFiles(all: readonly NewFile[]): Work {
  for (const files of chunksOf(all, FILES_PER_FLUSH)) {
    const folder = dirname(files[0]?.path ?? '');
    const areMany =
      files.length >= MANY_FILES && files.every(({ path }) => dirname(path) === folder);
    for (const [at, { path, content, like }] of files.entries()) {
      createFile(path, content, like, !areMany);
      if (at % STRIDE === STRIDE - 1) yield { doing: 'Writing' };
    }
    if (!areMany || syncFileSystem(folder)) continue;
    for (const { path, content, like } of files) {
      writeNewFile(path, content, like);
      yield;
    }
  }
}

/** Atomically replaces a small file that no other program writes. With no `mode` it keeps its own. */
export function saveFile(path: string, text: string | Buffer, mode?: number): void {
  const target = realPathOf(path);
  const temporary = `${target}.${process.pid}.tmp`;
  writeNewFile(temporary, [Buffer.from(text)], statOf(target));
  if (mode !== undefined) fs.chmodSync(temporary, mode);
  fs.renameSync(temporary, target);
  syncFolder(dirname(target));
}

/** A time that fits in a file name. */
export function datedSuffix(date: Date = new Date()): string {
  return date.toISOString().replaceAll(/[:.]/g, '-');
}
