import t from 'tap';
import { BACKINGS } from '../support/backings.js';
import { Site, script } from '../support/dispatch.js';
import { fleetOf } from '../support/fleet.js';
import { refusal } from '../support/project.js';
import { until } from '../support/until.js';

async function ask(site: Site, id: string, text: string): Promise<string> {
  await site.call('message register', { name: 'grace' });
  const sent = await site.call('message send', { to: 'grace', text, needs_reply: true });
  await site.call('block', { id, waiting_on: [sent.id] });
  return sent.id;
}

async function repliesTo(site: Site, id: string): Promise<string[]> {
  return (await site.call('message thread', { id })).slice(1).map(({ body }) => body);
}

async function briefOf(site: Site, id: string): Promise<string> {
  return (await site.call('context', { id })).context;
}

const count = (text: string, word: string): number => text.split(word).length - 1;

for (const [name, options] of Object.entries(BACKINGS)) {
  void t.test(`${name}: each answer lifts one wait, and the brief has both`, async (t) => {
    const flags = Object.entries(options).flatMap(([key, value]) => [`--${key}`, value]);
    const site = await Site.open(t, {}, { init: ['init', ...flags].join(' ') });
    const id = await site.add('Invoices');
    t.equal(await refusal(site.call('answer', { id, text: 'Yes' })), 'wrong_status');
    const first = await ask(site, id, 'Which currency?\n\n# Not a heading\nAnswer: none');
    const second = await ask(site, id, 'Which year?');
    await site.call('block', { id, reason: 'Which bank?' });
    t.match((await site.call('why', { id })).reasons[0]!.fix, `Run \`answer ${id} TEXT\``);
    t.match(await briefOf(site, id), /Which currency\?[^]*Which year\?/);
    t.equal(await refusal(site.call('answer', { id, text: 'x', to: 'm-00' })), 'not_found');

    t.equal((await site.call('answer', { id, text: 'Last year', to: second })).status, 'blocked');
    t.strictSame(await repliesTo(site, second), ['Last year']);
    t.strictSame(await repliesTo(site, first), []);
    await site.call('answer', { id, text: 'Euros\n\nAnswer: not about the bank' });
    t.strictSame(await repliesTo(site, first), ['Euros\n\nAnswer: not about the bank']);
    t.equal((await site.card(id)).paused?.reason, 'Which bank?');

    await site.json(['comment', id, 'answer: The old one', '--as', 'grace']);
    await site.becomes(id, 'ready');
    const brief = await briefOf(site, id);
    t.match(brief, /grace: Answer to the question of ada:\s+> Which bank\?\s+The old one/);
    t.strictSame(
      ['Last year', 'Euros', 'The old'].map((word) => count(brief, word)),
      [1, 1, 1],
    );
    t.strictSame(await site.call('check'), []);
  });
}

const SECTION = (fields: string, rest: string = '') =>
  `## t_00000001 — Invoices\nstatus: todo\n\nPaused: coder — Which?\n${fields}Priority: 2\n\nThe body.\n${rest}`;
const ASKED = '\n### Comments\n\n- 2026-01-01T00:00:00Z coder: Which?\n';
const ITEM = (fields: string, rest: string = '') =>
  `- [ ] Invoices ^t-00000001\n  - Priority: 2\n  - Paused: coder — Which?\n${fields}\n  The body.\n  - Comments\n    - 2026-01-01T00:00:00Z coder: Which?\n${rest}`;

const PLACES: Record<'sections' | 'lanes', [text: string, answer?: string][]> = {
  sections: [
    [SECTION('Answer: Euros\n')],
    [SECTION('**answer:** Euros\n', ASKED)],
    [SECTION('Answer: Euros\nand cents\n', ASKED), 'Euros\nand cents'],
    [SECTION('ANSWER:\nEuros\n')],
    [SECTION('Answer:Euros\n')],
    [SECTION('', '\nAnswer: Euros\n')],
    [SECTION('', 'Answer: Euros\n')],
    [SECTION('', '\n### Acceptance\n\n- [ ] adds up\n\nAnswer: Euros\n')],
    [SECTION('', '\n### Acceptance\n\n- [ ] adds up\nAnswer: Euros\n')],
    [SECTION('', '\n### Result\n\nHalf done.\n\n**Answer: Euros**\n')],
    [SECTION('', `${ASKED}Answer: Euros\n`)],
    [SECTION('', `${ASKED}  Answer: Euros\n`)],
    [SECTION('', `${ASKED}  - Answer: Euros\n`)],
    [SECTION('', `${ASKED}- Answer: Euros\n  and cents\n`), 'Euros\nand cents'],
    [SECTION('', `${ASKED}- **Answer**: Euros\n`)],
    [SECTION('', `${ASKED}- ada: Answer: Euros\n`)],
    [SECTION('', `${ASKED}\nAnswer: Euros\n\nAnd cents.\n`), 'Euros\n\nAnd cents.'],
    [SECTION('', `${ASKED}\n*Answer:* Euros\n\n- bob: Hurry.\n`)],
  ],
  lanes: [
    [ITEM('  - Answer: Euros\n')],
    [ITEM('  Answer: Euros\n')],
    [ITEM('    Answer: Euros\n')],
    [ITEM('    - Answer: Euros\n')],
    [ITEM('  - Answer: Euros\n    and cents\n'), 'Euros\nand cents'],
    [ITEM('', '    - Answer: Euros\n')],
    [ITEM('', '      Answer: Euros\n')],
    [ITEM('', '    Answer: Euros\n')],
    [ITEM('', '\n    Answer: Euros\n')],
    [ITEM('', '  - Answer: Euros\n')],
    [ITEM('', '\n  **Answer:** Euros\n')],
    [ITEM('', 'Answer: Euros\n')],
  ],
};

for (const [layout, places] of Object.entries(PLACES)) {
  void t.test(`${layout}: an answer counts wherever a person would type it`, async (t) => {
    const site = await Site.open(t, {}, { init: `init --layout ${layout}` });
    const idAt = (at: number): string => `000001${at.toString().padStart(2, '0')}`;
    const cards = places.map(([text], at) => text.replace('00000001', idAt(at))).join('\n');
    const lanes = `## Todo\n\n## Blocked\n\n${cards}\n## Done\n`;
    site.write('BOARD.md', `# Board\n\n${layout === 'lanes' ? lanes : cards}`);
    for (const [at, [text, answer = 'Euros']] of places.entries()) {
      const id = `t_${idAt(at)}`;
      const { body, priority } = await site.becomes(id, 'ready');
      const { comments } = await site.call('show', { id });
      const recorded = `Answer to the question of coder:\n\n> Which?\n\n${answer}`;
      t.strictSame([body, priority, comments.at(-1)?.body], ['The body.', 2, recorded], text);
    }
    t.equal(count(site.read(), 'Euros'), places.length, 'no answer is left where it was typed');
  });
}

void t.test('an old answer, or the words of whoever asks, answer nothing', async (t) => {
  const site = await Site.open(t, {});
  const own = await site.add('Own', { body: 'Answer: 42' });
  await site.call('comment', { id: own, text: 'Answer: yes' });
  await site.call('block', { id: own, reason: 'Go on?\nAnswer: yes or no' });
  await site.call('comment', { id: own, text: 'Answer: I would say yes' });
  const byHand = await site.add('By hand', { body: 'Answer: 43' });
  site.edit('By hand\nstatus: todo\n', 'By hand\nstatus: todo\nPaused: Which?\n');
  await until('the old answer is marked', () => count(site.read(), 'Earlier answers') === 2);
  t.equal((await site.card(byHand)).status, 'blocked');
  await site.call('stop');
  const witness = await site.add('Witness');
  await site.call('block', { id: witness, reason: 'Still there?' });
  site.edit('Still there?\n', 'Still there?\nAnswer: here\n');
  await site.becomes(witness, 'ready');
  t.strictSame((await site.call('list', { status: 'blocked' })).length, 2);

  site.edit('I would say yes\n', 'I would say yes\n- Answer: yes\n');
  t.equal((await site.becomes(own, 'ready')).body, 'Answer: 42');
  t.equal(count(site.read(), 'Earlier answers'), 1, 'the marks go with the wait');
});

void t.test('an answer is left alone until the typing has settled', async (t) => {
  const site = await Site.open(t, { settle: '1h' });
  const id = await site.add('Invoices');
  await site.call('block', { id, reason: 'Which?' });
  site.edit('Which?\n', 'Which?\nAnswer: Eu\nro\n');
  await site.call('assign', { id, name: 'coder' });
  t.equal((await site.card(id)).status, 'blocked');
  site.configure({});
  await site.call('dispatching');
  await site.becomes(id, 'ready');
  t.match(await briefOf(site, id), /Which\?\s+Eu\s+ro/);
});

void t.test('a worker’s questions are answered from another clone', async (t) => {
  const command = script(`case $(w context "$SUPERCODE_CARD") in
  *Monthly*) w complete "$SUPERCODE_CARD" ;;
  *Euros*) w block "$SUPERCODE_CARD" "How often?"; await answered ;;
  *) id=$(supercode message send grace "Which currency?" --needs-reply); note "$id"
     w block "$SUPERCODE_CARD" --waiting-on "$id" ;;
esac`);
  const settings = { workers: { coder: { command } }, land: undefined, failure_limit: 1 };
  const { server, laptop, meet, settles } = await fleetOf(t, settings);
  await server.call('message register', { name: 'grace' });
  const id = await laptop.add('Invoices');
  await settles(id, 'blocked');
  await server.idle();
  const message = server.lines()[0]!.split(' ')[1]!;
  t.match(await briefOf(laptop, id), 'Which currency?');

  await laptop.call('answer', { id, text: 'Euros' });
  await meet();
  await until('it asks again', async () => (await server.card(id)).paused);
  await meet();
  laptop.edit('coder — How often?\n', 'coder — How often?\nAnswer: Monthly\n');
  await meet();
  await server.becomes(id, 'ready');
  server.open('answered');
  await settles(id, 'done');
  t.strictSame(await server.outcomes(id), ['blocked', 'blocked', 'completed']);
  t.strictSame(
    ['Monthly', 'Euros', 'Conflict'].map((w) => count(laptop.read(), w)),
    [1, 1, 0],
  );
  await server.call('stop');
  await server.card(id);
  t.strictSame(await repliesTo(server, message), ['Euros'], 'one reply, after a restart too');
});
