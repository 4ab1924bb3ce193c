import t from 'tap';
import { cuttingFile } from '../../../board/backings/markdown/merge/cut-versions.js';
import { readFiles } from '../../../board/backings/markdown/merge/read-markdown.js';
import { each } from '../../../board/backings/merge/versions.js';
import { atOnce } from '../../../board/model/work.js';
import { largeMerges } from './large-merges.js';
import { DOCUMENT, merged } from './stores.js';

for (const { layout, changes, sides, expected } of largeMerges()) {
  t.test(`${layout}: of 10,000 cards, only those near ${changes} a side are read`, async (t) => {
    t.ok(merged(sides.base, sides.ours, sides.theirs).read() === expected.read());
    const bytes = each(sides, ({ files }) => files.get(DOCUMENT));
    const file = atOnce(cuttingFile({ path: DOCUMENT, isArchive: false }, bytes, layout));
    const { length } = atOnce(readFiles([file], { layout }, true)).cards;
    t.ok(length >= 2 * changes && length <= 10 * changes, `${length} cards were read`);
  });
}
