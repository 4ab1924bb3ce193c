// What the folder and the database must both do with any card.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Test } from 'tap';
import type { Backing, FamilyChange, Reload } from '../../../board/backings/backing.js';
import type { Card, Family } from '../../../board/model/card.js';
import { revisionOf } from '../../../board/model/revision.js';
import { runs } from '../markdown/hostile-text.js';
import { IDS, anyFamily, plain } from './any-card.js';

export function reload(backing: Backing): Reload {
  for (const source of backing.sources()) source.refresh(true);
  return backing.absorb();
}

export function write(backing: Backing, changes: readonly FamilyChange[]): void {
  backing.stage(changes);
  backing.prepare()?.commit();
}

export function adding(...cards: Card[]): FamilyChange[] {
  return cards.map((card) => ({ before: null, after: [card] }));
}

export function changing(backing: Backing, id: string, change: Partial<Card> | null): FamilyChange {
  const before = backing.cards.familyOf(backing.cards.get(id)!);
  const [head, ...subtasks] = before;
  return { before, after: change && [{ ...head, ...change }, ...subtasks] };
}

export function titlesOf(backing: Backing): string[] {
  return backing.cards.all().map(({ title }) => title);
}

function assertHolds(backing: Backing, families: Iterable<Family>): void {
  const [held, wanted] = [backing.cards.all(), [...families].flat()];
  assert.deepEqual(held, wanted);
  assert.deepEqual(held.map(revisionOf), wanted.map(revisionOf));
}

/** `newStore` makes an empty store, and gives a way to load it afresh. */
export function testStoring(t: Test, newStore: (t: Test) => () => Backing): void {
  t.test('any cards that are added, changed or removed load again as they were', async (t) => {
    const step = fc
      .shuffledSubarray(IDS, { minLength: 1, maxLength: 4 })
      .chain((ids) =>
        fc.tuple(...ids.map((id) => fc.tuple(fc.constant(id), fc.option(anyFamily(id))))),
      );
    const property = fc.property(fc.array(step, { minLength: 2, maxLength: 4 }), (steps) => {
      const open = newStore(t);
      const [writer, follower] = [open(), open()];
      const model = new Map<string, Family>();
      for (const wanted of steps) {
        const changes = wanted.flatMap(([id, after]) => {
          const held = writer.cards.get(id);
          return held || after
            ? [{ before: held ? writer.cards.familyOf(held) : null, after }]
            : [];
        });
        writer.stage(changes);
        writer.discard();
        assertHolds(writer, model.values());
        write(writer, changes);
        for (const [id, after] of wanted) {
          if (after) model.set(id, after);
          else model.delete(id);
        }
        const { removed, added } = reload(writer);
        assert.deepEqual([removed, added], [[], []]);
        reload(follower);
        const fresh = open();
        for (const backing of [writer, follower, fresh]) assertHolds(backing, model.values());
        fresh.close();
      }
      for (const backing of [writer, follower]) backing.close();
    });
    fc.assert(property, runs(25));
    t.pass('held');
  });

  t.test('one write fills an empty store in order, whatever the ids and ages', async (t) => {
    const cards = Array.from({ length: 1200 }, (_, at) =>
      plain(`N-${(at * 7919) % 1200}`, {
        blockedBy: [`"Card N-${at}"`, `n-${(at + 1) % 1200}`, 'gone'],
        times: { ...plain('').times, createdAt: at % 3 === 0 ? null : 2000 - at },
      }),
    );
    const open = newStore(t);
    write(open(), adding(...cards));
    t.ok(JSON.stringify(open().cards.all()) === JSON.stringify(cards));
  });
}
