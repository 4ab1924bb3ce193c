// The parser, the evaluator and completion, on boards in memory.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import t, { type Test } from 'tap';
import { failure } from '../../../board/contract/printing.js';
import { SearchIndex } from '../../../board/held/search-index.js';
import { NO_TIMES } from '../../../board/model/card.js';
import { attempt } from '../../../board/model/errors.js';
import { compileQuery } from '../../../board/workflow/query/compile.js';
import { KEY_NAMES, type QueryContext } from '../../../board/workflow/query/keys.js';
import { STATES } from '../../../board/workflow/query/states.js';
import { suggestionsAt } from '../../../board/workflow/query/suggest.js';
import { parseQuery } from '../../../board/workflow/query/syntax.js';
import { NOW, boardWith, found } from './board.js';
import { asCard, expected, plainCards, queries } from './reference.js';

const SEED = 18;

function errorOf(board: QueryContext, query: string) {
  const outcome = attempt(() => found(board, query));
  if ('done' in outcome) throw new Error(`${query} was not refused`);
  return outcome.error;
}

function holds(t: Test, board: QueryContext, cases: Record<string, number[]>) {
  const results = Object.keys(cases).map((query) => [query, found(board, query)]);
  t.strictSame(Object.fromEntries(results), cases);
}

t.test('the evaluator agrees with a plain reference', async (t) => {
  let telling = 0;
  const property = fc.property(
    plainCards,
    fc.array(queries, { minLength: 10, maxLength: 10 }),
    (cards, some) => {
      const board = boardWith(cards.map(asCard));
      for (const query of some) {
        const [is, should] = [found(board, query.text), expected(query, cards)];
        if (is.join() !== should.join())
          throw new Error(`${query.text} found ${is.join()}, not ${should.join()}`);
        telling += Number(is.length > 0);
      }
    },
  );
  fc.assert(property, { seed: SEED, numRuns: 200 });
  t.ok(telling > 1000, 'most of the 2,000 queries found something');
});

t.test('a word finds what `search` finds without a typo', async (t) => {
  const words = `city cities box boxes class classes cors core status Gartenmöbel möbel timetable
    tables export port unblocked lock 東京都 京都 a1b2c3d4e5 c3d4 x 🎉 key keys`.split(/\s+/);
  const board = boardWith([
    ...words.map((title) => ({ title })),
    { labels: ['Möbelhaus'] },
    { comments: [{ author: null, body: 'the timetables', createdAt: null }] },
  ]);
  const index = await SearchIndex.of(board.cards);
  const places = async (word: string) =>
    (await index.find(word)).map((card) => board.cards.all().indexOf(card));
  for (const word of [...words, 'cit', 'garten', 'table', '東']) {
    t.strictSame(
      found(board, word),
      (await places(word)).toSorted((a, b) => a - b),
      word,
    );
  }
  const titles = (places_: number[]) => places_.map((at) => words[at] ?? 'other');
  t.strictSame(
    titles(await places('möbel')),
    ['möbel', 'Gartenmöbel', 'other'],
    'the whole word comes first',
  );
  t.strictSame(
    titles(found(board, 'port OR c3d4')),
    ['port', 'c3d4'],
    'not in short words or hashes',
  );
  t.strictSame(titles(found(board, 'exprot')), [], 'a query guesses at no typo');
  t.strictSame(titles(found(board, '"möbel" OR "東京"')), ['möbel', '東京都']);
});

t.test('a phrase stays within one text, and an id finds its card', async (t) => {
  const board = boardWith([
    { title: 'Say exact', body: 'Words follow.' },
    { id: 't_1a2b3c4d', body: 'The EXACT\nwords, see https://example.com/a:b' },
  ]);
  holds(t, board, {
    '"exact words"': [1],
    "“exact words” 'the exact'": [1],
    'exact words': [0, 1],
    'title:exact': [0],
    'https://example.com/a:b': [1],
    't_1a2b OR K-0': [0, 1],
  });
});

t.test('a field of your own is compared as what it looks like', async (t) => {
  const values = [
    '8',
    '10.0',
    '2027-03-09',
    '11 March 2027',
    '90m',
    '2d',
    'v1.10',
    'v1.9',
    'A, @bob',
    'none',
  ];
  const board = boardWith([
    ...values.map((value) => ({ fields: { 'My size': value } })),
    { title: 'x', fields: { Title: 'Dr', 'My size': ' ' } },
  ]);
  holds(t, board, {
    'my-size:>9': [1],
    'MY_SIZE:10': [1],
    'mysize:"10"': [],
    'mysize:<today': [2],
    'mysize:this-week': [2, 3],
    'mysize:1h..3h': [4],
    'mysize:>v1.9': [6],
    'mysize:bob': [8],
    'mysize:none': [9],
    'no:my-size': [10],
    'field.title:dr -title:dr': [10],
  });
});

t.test('every field of the registry can be asked for', async (t) => {
  const board = boardWith([
    { title: 'Plain' },
    {
      name: 'ship',
      labels: ['#Größe', 'issue #12'],
      branch: 'Fix/Login',
      notBefore: '2027-03-11T09:00Z',
      paused: { by: null, reason: 'Legal' },
      fields: { Every: '1w', 'Start by': '2027-03-12 firm', Queue: 'idle', Group: 'Phase 2: Pay' },
    },
    { blockedBy: ['gone'], fields: { Milestone: 'ship' } },
  ]);
  holds(t, board, {
    'name:SHIP label:große label:"issue #12" branch_name:fix/login': [1],
    'not-before:tomorrow start-by:friday every:>1d is:recurring': [1],
    'paused:yes paused:legal lane:blocked group:"phase 2" is:milestone': [1],
    'paused:no queue:normal branch:none': [0, 2],
    'milestone:ship depends-on:gone': [2],
    'id:k-0,ship': [0, 1],
    'branch:*': [1],
  });
  for (const name of KEY_NAMES) {
    const { doubts, matches } = compileQuery(parseQuery(`has:${name} OR no:${name}`), board);
    t.ok(doubts().length === 0 && board.cards.all().every(matches), name);
  }
});

t.test("days are the caller's, and a written date goes before the record", async (t) => {
  const monday = { ...NO_TIMES, createdAt: NOW - 2 * 86_400 };
  const cards = [
    { due: '2027-03-10', times: monday },
    { due: '2027-03-11', times: monday, fields: { Created: '2020-01-06' } },
    { due: '2027-03-10T05:00Z' },
  ];
  holds(t, boardWith(cards, { zone: 'America/Los_Angeles' }), {
    'due:today': [0],
    'due:<today': [2],
    'created:monday': [0],
    'created:<2021': [1],
    'created:>="3 days ago"': [0],
  });
  holds(t, boardWith(cards, { zone: 'Pacific/Auckland' }), { 'due:today': [1] });
});

t.test('a fault is named, with its place', async (t) => {
  const views = new Map(Object.entries({ a: 'x view:b', b: 'view:A', bad: 'due:soonish' }));
  const board = boardWith([{ title: 'Twin' }, { title: 'Twin' }], { views: () => views });
  const faults: [query: string, place: string, says: RegExp][] = [
    ['label:api (status:done', '(status:done', /column 11: this "\(" is never closed/],
    ['a b)', ')', /closes nothing/],
    ['a OR', '', /missing at the end/],
    ['OR a', 'O', /missing before "OR"/],
    ['a ()', ')', /missing before "\)"/],
    ['a - b', '-', /negates nothing/],
    ['label: api', ' ', /missing after "label:"/],
    ['is:', '', /like is:overdue\./],
    ['label:a,', '', /missing after "label:a,"/],
    ['label:""', '""', /value is missing/],
    ['estimate:1..', '', /5\.\.\*/],
    ['priority:>>1', '>', /value is missing/],
    ['label:!=a', '!=', /-label:VALUE/],
    ['🎉 "open', '"', /column 3: this quote is never closed/],
    ['label:"a"b', 'b', /"b" is not expected/],
    ['a && b', '&&', /AND, OR and NOT/],
    ['priority:>hihg', 'hihg', /urgent, high/],
    ['due:<3/4/27', '3/4/27', /ambiguous/],
    ['assignee:>ada', '>ada', /no ranges/],
    ['status:redy', 'redy', /"ready"/],
    ['status:open', 'open', /is:open/],
    ['is:overdew', 'overdew', /"overdue"/],
    ['is:constructor', 'constructor', /not a state/],
    ['blocks:Twin', 'Twin', /several cards/],
    ['id:Twin', 'Twin', /several cards/],
    ['view:bat', 'bat', /"bad"/],
    ['view:bad', 'soonish', /^view "bad", column 5/],
    ['view:a', 'A', /a → b → a/],
  ];
  for (const [query, part, says] of faults) {
    const { code, message, hint, place } = errorOf(board, query);
    t.strictSame([code, place!.text.slice(place!.start, place!.end)], ['usage', part], query);
    t.match(`${message}. ${hint}`, says);
  }
  const { stderr } = failure(errorOf(board, `${'long '.repeat(20)}東京 a\x1b is:x`), false);
  t.strictSame(stderr.split('\n').slice(0, 2), [
    '  …g long long long long long 東京 a\\u001b is:x',
    '                                              ^',
  ]);
});

t.test('a likely slip is answered, and doubted', async (t) => {
  const board = boardWith([{ title: 'Not working', fields: { Estimate: '3' } }]);
  const doubts = (query: string) =>
    compileQuery(parseQuery(query), board)
      .doubts()
      .map(({ message, hint }) => `${message}. ${hint}`);
  const slips = {
    '-lable:api': /no card has the key "lable". Did you mean "label"/,
    'no:estimat': /Did you mean "estimate"/,
    'label:a or label:b': /Did you mean OR/,
    'estimate>2': /looked for as text/,
    '-blocked-by:t_ffff': /no card "t_ffff"/,
    'estimate:>five': /no card's "estimate" can be compared/,
    'lane:Dnoe': /Did you mean "Done"/,
  };
  for (const [query, says] of Object.entries(slips)) t.match(doubts(query).join('|'), says);
  t.strictSame(doubts('is:open not working estimate:>9 has:pr label:unused "a=b"'), []);
});

t.test('length, nesting, terms and views have limits', async (t) => {
  const chain = Array.from(
    { length: 30 },
    (_, at) => [`v${at}`, at ? `view:v${at - 1}` : 'a'] as const,
  );
  const doubling = chain.map(
    ([name, query]) => [`x${name}`, `${query} `.replace(':', ':x').repeat(9)] as const,
  );
  const board = boardWith([{ title: 'a' }], { views: () => new Map([...chain, ...doubling]) });
  const nested = (depth: number) => `${'('.repeat(depth)}a${')'.repeat(depth)}`;
  const pairs = [
    ['a'.padEnd(4000), 'a'.padEnd(4001)],
    [nested(32), nested(33)],
    [`${'-'.repeat(32)}a`, `${'-'.repeat(3000)}a`],
    ['a '.repeat(256), `label:${'a,'.repeat(256)}a`],
    ['view:v7', 'view:v8'],
    ['view:xv1', 'view:xv7'],
  ];
  for (const [within, over] of pairs) {
    t.strictSame([found(board, within!), errorOf(board, over!).code], [[0], 'over_limit']);
  }
});

t.test('any text is answered or refused with a place, and can be completed', async (t) => {
  const board = boardWith([{ title: 'a', fields: { Size: '1' } }]);
  const pieces = `( ) - " ' \\ : , .. * < >= OR NOT a 1 é 🎉 label: due: size: is: has: id: every: __proto__`;
  const text = fc.array(fc.constantFrom(' ', '\0', '\ud83d', ...pieces.split(' ')), {
    maxLength: 8,
  });
  const property = fc.property(text, (parts) => {
    const query = parts.join('');
    const outcome = attempt(() => found(board, query));
    const { start, end } = suggestionsAt(board, query);
    return ('done' in outcome || outcome.error.place!.start <= query.length) && start <= end;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: SEED, numRuns: 2000 }));
});

t.test('completion offers keys, and the values that the board has', async (t) => {
  const labels = ['web', 'good first', 'a"b,c\\', 'none', '>5'];
  const cards = [
    { labels, fields: { 'Story points': '3' } },
    { labels: ['Good first'], assignee: '@bob' },
  ];
  const board = boardWith(cards, { views: () => new Map([['late', 'is:overdue']]) });
  const completed = (query: string, cursor?: number) => {
    const { start, end, suggestions } = suggestionsAt(board, query, cursor);
    return suggestions.map(({ text }) => query.slice(0, start) + text + query.slice(end));
  };
  const cases = {
    'is:open (-la': ['is:open (-label:', 'is:open (-lands-from:', 'is:open (-lane:'],
    sto: ['story-points:'],
    'no:sto': ['no:story-points'],
    'story_points:>': ['story_points:>3'],
    'label:web,g': ['label:web,"good first"'],
    'label:"good f': ['label:"good first"'],
    'assignee:': ['assignee:bob', 'assignee:@me'],
    'due:today..tom': ['due:today..tomorrow'],
    'view:': ['view:late'],
    'is:ov': ['is:overdue'],
    '"text with label:': [],
  };
  for (const [query, all] of Object.entries(cases)) t.strictSame(completed(query), all, query);
  t.strictSame(completed('priority:>=h is:open', 12), ['priority:>=high is:open']);
  t.strictSame(
    completed('label:').map((query) => found(board, query)),
    [[0, 1], [0], [0], [0], [0]],
    'each label finds its cards, the most used first',
  );
  const everything = completed('').flatMap((key) => completed(key));
  t.strictSame(
    everything.filter((query) => 'error' in attempt(() => found(board, query))),
    [],
  );
});

t.test('the manual has every key and every state', async (t) => {
  const page = readFileSync(
    new URL('../../../docs/reference/query-keys.md', import.meta.url),
    'utf8',
  );
  const firstColumn = (heading: string) => {
    const table = page.split(`\n## ${heading}\n`)[1]!.split('\n## ')[0]!;
    return [...table.matchAll(/^\| `([^`]+)`/gm)].map(([, name]) => name!).toSorted();
  };
  t.strictSame(firstColumn('Keys'), KEY_NAMES.toSorted());
  t.strictSame(
    firstColumn('States'),
    Object.keys(STATES)
      .map((name) => `is:${name}`)
      .toSorted(),
  );
});
