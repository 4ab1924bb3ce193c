import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import type { Versions } from '../../../board/backings/merge/versions.js';
import type { Card } from '../../../board/model/card.js';
import { revisionOf } from '../../../board/model/revision.js';
import { shortened } from '../../support/scale.js';
import { hostileLine } from '../markdown/hostile-text.js';
import { Chance, SEED, markedWords } from './chance.js';
import { editedAtRandom, randomBoard } from './random-edits.js';
import { KINDS, type Store, merged } from './stores.js';

const RUNS = Number(process.env.RUNS ?? shortened(25));

function checkWords(base: Store, ours: Store, theirs: Store, result: Store): void {
  const [was, own, published, now] = [base, ours, theirs, result].map((store) =>
    markedWords(store.text()),
  );
  const due = [...own!, ...published!].filter(
    (word) => !was!.has(word) || (own!.has(word) && published!.has(word)),
  );
  assert.deepEqual(
    due.filter((word) => !now!.has(word)),
    [],
    'no word is lost',
  );
}

/** Text that no field holds can be in conflict while the fields are not. */
function fieldsOf(card: Card): string {
  const comments = card.comments.filter(({ body }) => !/^Conflict: (lines|the key)/.test(body));
  return revisionOf({ ...card, comments });
}

/** A card that one side left alone is the other side's, unless a link of it had to give way. */
function checkCards(base: Store, ours: Store, theirs: Store, result: Store): void {
  const [was, own, published, now] = [base, ours, theirs, result].map((store) => store.cards());
  const revisions = (cards: typeof was, id: string): string | undefined => {
    const card = cards!.get(id);
    return card && cards!.familyOf(card).map(fieldsOf).join();
  };
  for (const [changed, still] of [
    [own, published],
    [published, own],
  ]) {
    for (const { id, subtaskOf } of changed!.all()) {
      const isOneSided = revisions(was, id) === revisions(still, id);
      if (subtaskOf !== null || id.length > 10 || !isOneSided) continue;
      const family = changed!.familyOf(changed!.get(id)!);
      const isLinked = (card: { id: string }): boolean =>
        now!.get(card.id) !== undefined && now!.dependentsOf(now!.get(card.id)!).length > 0;
      const old = was!.get(id) ? was!.familyOf(was!.get(id)!) : [];
      if (family.some(({ blockedBy }) => blockedBy.length > 0) || old.some(isLinked)) continue;
      assert.equal(revisions(now, id), revisions(changed, id), `${id} is as one side left it`);
    }
  }
}

/** Gives the merge, or fails with all four versions. */
function explained(sides: Versions<Store>, check: (result: Store) => void): Store {
  const result = merged(sides.base, sides.ours, sides.theirs);
  try {
    check(result);
  } catch (error) {
    const texts = Object.entries({ ...sides, result });
    const shown = texts.map(([name, store]) => `--- ${name}\n${store.text()}`).join('');
    throw new Error(`${(error as Error).message}\n${shown}`, { cause: error });
  }
  return result;
}

function checkMerge(base: Store, ours: Store, theirs: Store): Store {
  return explained({ base, ours, theirs }, (result) => {
    checkWords(base, ours, theirs, result);
    checkCards(base, ours, theirs, result);
    const known = new Set([...ours.problems(), ...theirs.problems()]);
    assert.deepEqual(
      result.problems().filter((code) => !known.has(code)),
      [],
      'no new problem',
    );
    assert.doesNotMatch(result.text(), /> Conflict|the file was changed/, 'it merges as cards');
    assert.equal(merged(base, result, theirs).text(), result.text(), 'a repeat changes nothing');
  });
}

for (const kind of KINDS) {
  t.test(`${kind}: random changes merge with no word lost, no new problem, and once`, async (t) => {
    for (let run = 0; run < RUNS; run += 1) {
      const chance = new Chance(`${kind} ${SEED} ${run}`);
      // The larger boards have runs of cards that the merge sets aside unread.
      let base = randomBoard(kind, chance, run % 12 === 0 ? 60 : chance.below(4));
      for (let round = 0; round < 2; round += 1) {
        const side = (): Store => editedAtRandom(base, chance, 1 + chance.below(6));
        base = checkMerge(base, side(), side());
      }
    }
    t.pass(`${RUNS} runs from seed ${SEED}`);
  });
}

/** Any line may be dropped, doubled, changed, or get hostile text above it. */
function mangled(start: Store, chance: Chance, hostile: readonly string[]): Store {
  const store = start.copy();
  for (let count = chance.below(4); count >= 0 && store.files.size > 0; count -= 1) {
    const path = chance.of([...store.files.keys()]);
    const lines = store.read(path).split('\n');
    const at = chance.below(lines.length);
    const [line = '', word, text] = [lines[at], chance.word(), chance.of(hostile)];
    const choices = [
      [],
      [line, line],
      [`${line} ${word}`],
      [text, line],
      [`${text} ${word}`, line],
    ];
    store.write(lines.toSpliced(at, 1, ...chance.of(choices)).join('\n'), path);
  }
  return store;
}

for (const kind of KINDS) {
  t.test(`${kind}: mangled files merge with no word lost`, async (t) => {
    const hostile = fc.sample(hostileLine, { seed: SEED, numRuns: 500 });
    for (let run = 0; run < RUNS * 2; run += 1) {
      const chance = new Chance(`mangled ${kind} ${SEED} ${run}`);
      const board = randomBoard(kind, chance, 1);
      const base = chance.below(2) === 0 ? board : mangled(board, chance, hostile);
      const [ours, theirs] = [mangled(base, chance, hostile), mangled(base, chance, hostile)];
      explained({ base, ours, theirs }, (result) => checkWords(base, ours, theirs, result));
    }
    t.pass(`${RUNS * 2} runs from seed ${SEED}`);
  });
}
