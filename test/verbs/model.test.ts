// Random verbs, outside edits and restarts, against a plain model of the board and on every backing.
import fc from 'fast-check';
import t from 'tap';
import type { Client } from '../../board/client/typed-client.js';
import { BACKINGS, removeOutside, retitleOutside } from '../support/backings.js';
import { newProject, refusal } from '../support/project.js';
import { shortened } from '../support/scale.js';

interface Modelled {
  title: string;
  status: string;
  archived: boolean;
  paused: boolean;
  priority: number;
  blockers: number[];
  comments: string[];
}

const isOpen = (card: Modelled) => !['done', 'cancelled'].includes(card.status);

class Model {
  readonly cards = new Map<number, Modelled>();

  waitsFor(from: number, to: number): boolean {
    return from === to || this.cards.get(from)!.blockers.some((next) => this.waitsFor(next, to));
  }

  isBlocked(card: Modelled): boolean {
    return card.blockers.some((blocker) => this.cards.get(blocker)!.status !== 'done');
  }

  statusOf(card: Modelled): string {
    if (card.archived || card.status === 'cancelled') return 'archived';
    if (card.paused) return 'blocked';
    return card.status === 'todo' && !this.isBlocked(card) ? 'ready' : card.status;
  }
}

interface Step {
  model: Model;
  card: Modelled;
  number: number;
  other: number;
  text: string;
}

/** Each gives what the card becomes, or false if the verb must be refused. */
const VERBS: Record<string, (step: Step) => Partial<Modelled> | false> = {
  comment: ({ card, text }) => ({ comments: [...card.comments, text] }),
  edit: ({ text, other }) => ({ title: text, priority: other % 3 }),
  claim: ({ model, card }) => model.statusOf(card) === 'ready' && { status: 'running' },
  reclaim: ({ card }) => card.status === 'running' && { status: 'todo' },
  'request-review': ({ card }) => isOpen(card) && { status: 'review', paused: false },
  complete: ({ model, card }) =>
    isOpen(card) && !model.isBlocked(card) && { status: 'done', paused: false },
  reopen: ({ card }) => !isOpen(card) && { status: 'todo', archived: false },
  archive: ({ card }) => ({
    archived: true,
    paused: false,
    status: isOpen(card) ? 'cancelled' : card.status,
  }),
  pause: ({ card }) =>
    isOpen(card) && { paused: true, status: card.status === 'running' ? 'todo' : card.status },
  resume: () => ({ paused: false }),
  link: ({ model, card, number, other }) =>
    card.blockers.includes(other)
      ? {}
      : !model.waitsFor(other, number) && { blockers: [...card.blockers, other] },
  unlink: ({ card, other }) =>
    card.blockers.includes(other) && { blockers: card.blockers.filter((each) => each !== other) },
};

function inputOf(verb: string, id: string, otherId: string, { text, other }: Step): object {
  if (['complete', 'reopen', 'archive'].includes(verb)) return { ids: [id] };
  if (verb.endsWith('link')) return { parent: otherId, child: id };
  return { id, ...{ comment: { text }, edit: { title: text, priority: other % 3 } }[verb] };
}

async function isRefused(call: Client['call'], verb: string, input: object): Promise<boolean> {
  const answer = call(verb as 'complete', input as { ids: string[] });
  if ((await refusal(answer)) !== 'not refused') return true;
  return [await answer].flat().some((outcome) => 'error' in outcome);
}

const ACTIONS = [...Object.keys(VERBS), 'create', 'create', 'outside', 'remove', 'restart'];
const STEPS = fc.sample(fc.tuple(fc.constantFrom(...ACTIONS), fc.nat(999), fc.nat(999)), {
  seed: Number(process.env.SEED ?? 7),
  numRuns: shortened(220, 150),
  unbiased: true,
});

t.test('every backing holds the cards that the model does, after each step', async (t) => {
  const project = await newProject(t);
  const client = await project.connect();
  const boards = await Promise.all(
    Object.entries(BACKINGS).map(async ([board, settings]) => {
      const call: Client['call'] = (verb, input) => client.call(verb, input, { board });
      await call('init', settings);
      return { board, call, ids: new Map<number, string>() };
    }),
  );
  const model = new Model();
  const wrong: string[] = [];
  for (const [at, [action, first, second]] of STEPS.entries()) {
    const numbers = [...model.cards.keys()];
    const [number = -1, other = -1] = [first, second].map((n) => numbers[n % numbers.length]);
    const text = `text ${at})`;
    const card = model.cards.get(number);
    const each = (work: (board: (typeof boards)[0], id: string) => Promise<unknown>) =>
      Promise.all(boards.map((board) => work(board, board.ids.get(number)!)));
    if (action === 'create' || !card) {
      const blank = { archived: false, paused: false, priority: 0, blockers: [], comments: [] };
      model.cards.set(at, { ...blank, title: text, status: 'todo' });
      await each(async ({ call, ids }) => ids.set(at, (await call('create', { title: text })).id));
    } else if (action === 'restart') {
      if (second % 2) await client.call('stop');
      else process.kill(await project.ownerPid(), 'SIGKILL');
    } else if (action === 'outside') {
      card.title = text;
      await each(async ({ call }, id) =>
        retitleOutside(t, (await call('show', { id })).task, text),
      );
    } else if (action === 'remove') {
      if (card.archived || numbers.some((n) => n !== number && model.waitsFor(n, number))) continue;
      model.cards.delete(number);
      await each(async ({ call }, id) => removeOutside(t, (await call('show', { id })).task));
    } else {
      const step = { model, card, number, other, text };
      const change = VERBS[action]!(step);
      Object.assign(card, change);
      await each(async ({ board, call, ids }, id) => {
        const refused = await isRefused(call, action, inputOf(action, id, ids.get(other)!, step));
        if (refused !== !change) wrong.push(`${board}, step ${at}: ${action} refused: ${refused}`);
      });
    }
    await each(async ({ board, call, ids }) => {
      const expected = [...model.cards].map(([n, c]) => {
        const parents = c.blockers.map((blocker) => ids.get(blocker));
        return JSON.stringify([
          ids.get(n),
          c.title,
          model.statusOf(c),
          c.status,
          c.priority,
          parents,
        ]);
      });
      const found = (await call('list', { archived: true })).map((c) =>
        JSON.stringify([c.id, c.title, c.status, c.workflow_status, c.priority, c.parents]),
      );
      const odd = [...expected, ...found].filter((c) => expected.includes(c) !== found.includes(c));
      if (odd.length > 0) wrong.push(`${board}, step ${at}, ${action}: ${odd.join(' ')}`);
    });
    if (wrong.length > 0) break;
  }
  t.strictSame(wrong, []);
  t.ok(model.cards.size > 10);
  for (const { board, call, ids } of boards) {
    const shown = await Promise.all(
      [...model.cards.keys()].map((n) => call('show', { id: ids.get(n)! })),
    );
    t.strictSame(
      shown.map(({ comments }) => comments.map(({ body }) => body)),
      [...model.cards.values()].map(({ comments }) => comments),
      `${board} has every comment`,
    );
    t.strictSame(
      (await call('check')).filter(({ severity }) => severity === 'error'),
      [],
    );
  }
});
