import { join } from 'node:path';
import t from 'tap';
import { joined } from '../../board/model/content.js';
import { deltaBetween } from '../../board/model/delta/delta.js';
import { LocalState } from '../../board/state/local-state.js';
import { temporaryFolder } from '../support/folders.js';

t.test('the head outlives the older versions, wherever the whole copy is', async (t) => {
  const state = new LocalState(join(temporaryFolder(t), 'local-state.db'), (line) => t.fail(line));
  t.teardown(() => state.close());
  // Each delta has 7 MB, so that it pushes out the one before.
  const textOf = (letter: string) => [Buffer.from(`${letter.repeat(3_500_000)}\n`)];
  const versions = state.versions.of('default', 'BOARD.md');
  let head = textOf('a');
  state.write(() => versions.start(head));
  for (const letter of 'bcd') {
    const next = textOf(letter);
    state.write(() => {
      if (letter === 'c') versions.renewCopy(head);
      const delta = deltaBetween(head, next)!;
      state.versions.add('default', 'BOARD.md', { kind: 'other', base: null, delta });
    });
    head = next;
    t.ok(joined(versions.head()).equals(joined(head)), letter);
  }
  t.equal([...versions.newestFirst()].length, 1);
});
