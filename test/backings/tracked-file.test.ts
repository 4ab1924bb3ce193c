import { rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { TrackedFile, contentStamp, statOf } from '../../board/backings/tracked-file.js';

const OURS = [Buffer.from('ours')];

/** A file that holds `text`, so that only a comparison of contents can tell it from our write. */
function afterOurWrite(folder: string, text: string, modifiedAt: number) {
  const path = join(folder, 'BOARD.md');
  writeFileSync(path, text);
  utimesSync(path, modifiedAt, modifiedAt);
  return { file: new TrackedFile(path), stamp: contentStamp(statOf(path)) };
}

t.test('our own write is read back unless its stamp must show a later save', async (t) => {
  const folder = t.testdir();
  const isCompared = (modifiedAt: number, written?: string, isSuspect = false) => {
    const { file, stamp } = afterOurWrite(folder, 'save', modifiedAt);
    file.wrote(OURS, written ?? stamp);
    return file.refresh(isSuspect);
  };
  const earlier = Math.floor(Date.now() / 1000) - 10;
  t.notOk(isCompared(earlier + 0.1234), 'the clock has ticked since the file was written');
  t.ok(isCompared(earlier + 0.1234, undefined, true), 'but an event tells of a write in place');
  t.ok(isCompared(earlier + 0.1234, 'another'), 'but it was saved before we took its stamp');
  t.ok(isCompared(earlier), 'its times are rounded');
  t.ok(isCompared(earlier + 100.1234), 'the clock has not ticked');
});

t.test('a file looks saved once it has changed and ends as it did', async (t) => {
  const path = join(t.testdir(), 'BOARD.md');
  const file = new TrackedFile(path);
  const looksSavedWith = (text: string) => {
    writeFileSync(path, text);
    return file.looksSaved();
  };
  const old = Array.from({ length: 1000 }, (_, at) => `## Card ${at}\nstatus: todo\n`).join('');
  const longer = `${'## New\n'.repeat(100)}${old}`;
  t.notOk(looksSavedWith(old), 'it has never been read');
  file.refresh();
  t.notOk(file.looksSaved(), 'it has not changed');
  for (const length of [0, old.length - 1, old.length, longer.length - 25])
    t.notOk(looksSavedWith(longer.slice(0, length)), `only ${length} bytes are written`);
  t.ok(looksSavedWith(longer));
  t.ok(looksSavedWith(old.slice(5000)));
  rmSync(path);
  t.notOk(file.looksSaved(), 'it is missing');
});
