import { execFileSync } from 'node:child_process';
import t from 'tap';
import { readArguments } from '../../board/cli/arguments.js';
import { parseCommand } from '../../board/cli/command.js';
import { flagOf, parametersOf } from '../../board/contract/verb-spec.js';
import { VERBS, VERB_GROUPS, wordsOf } from '../../board/contract/verbs.js';
import { isSwitch, splitWords } from '../../board/contract/words.js';
import { commandOf, withEachCaller } from '../support/callers.js';
import { INSTALLATION } from '../support/installation.js';
import { containing, matches } from '../support/matches.js';
import { CHECKOUT, boardOf, idOf, newProject } from '../support/project.js';

const terminal = { interactive: false, color: false, columns: null };
const supercode = (...argv: string[]) => parseCommand({ argv, terminal }, INSTALLATION);
const parse = (...words: string[]) => supercode('workflow', ...words);

t.test('each verb has help with an example, and the example is a valid call', async (t) => {
  for (const [name, { example }] of Object.entries(VERBS)) {
    const { command, word } = wordsOf(name);
    matches(t, await supercode(command, word, '--help'), {
      output: { code: 0, stdout: containing(`supercode ${command} ${example}`) },
    });
    const words = example.match(/"[^"]*"|\S+/g)!.map((word) => word.replaceAll('"', ''));
    matches(t, await supercode(command, ...words), { kind: 'invoke', invocation: { name } });
  }
});

t.test(
  'help shows a dozen verbs first, names each other verb once, and ends with the manual',
  async (t) => {
    const helpOf = async (...flags: string[]) => {
      const command = await parse('--help', ...flags);
      return command.kind === 'answered' ? command.output.stdout : '';
    };
    const withSummaries = (text: string) => text.match(/(?<=^ {2})[a-z-]+(?= {2,}[A-Z])/gm) ?? [];
    const all = Object.values(VERB_GROUPS.workflow).flatMap((verbs) => Object.keys(verbs));
    const help = await helpOf();
    const everyday = withSummaries(help);
    t.strictSame([everyday.length, ...everyday.slice(0, 3)], [12, 'init', 'create', 'board']);
    const rest = help.split(/^More verbs.*\n/m)[1]!.split('\n\n')[0]!;
    const others = rest.replaceAll(/^ {2}\S.*? {2}/gm, '').match(/[a-z-]+/g)!;
    t.strictSame([...everyday, ...others].toSorted(), all.toSorted());
    t.match(help, /manual starts at \/opt\/supercode\/docs\/README.md\n$/);
    t.strictSame(withSummaries(await helpOf('--all')), all);
  },
);

t.test('each command has its own help, and a typo is pointed to the nearest verb', async (t) => {
  const helps: [string, RegExp][] = [
    ['--help', /^supercode workflow <verb>[^]*supercode message --help/],
    ['help', /^supercode workflow <verb>/],
    ['help create', /^supercode workflow create/],
    ['message --help', /^supercode message <verb>[^]*\n {2}inbox /],
    ['help message', /^supercode message <verb>/],
    ['message help claim', /^supercode message claim[^]*--lease/],
    ['help message claim', /^supercode message claim/],
  ];
  for (const [words, stdout] of helps) {
    matches(t, await supercode(...words.split(' ')), { output: { code: 0, stdout } }, words);
  }
  const mistakes: [string, RegExp][] = [
    ['message', /no verb was given/],
    ['message inbx', /Did you mean `inbox`/],
    ['message list', /`supercode workflow list`/],
    ['workflow inbox', /`supercode message inbox`/],
    ['workflow message inbox', /follow `supercode message`/],
    ['board', /Type `supercode workflow board`/],
    ['send ada hello', /Type `supercode message send`/],
    ['mesage inbox', /follow `supercode message`/],
    ['message send ada', /needs <text>. See `supercode message send --help`/],
  ];
  for (const [words, stderr] of mistakes) {
    matches(t, await supercode(...words.split(' ')), { output: { code: 2, stderr } }, words);
  }
});

t.test('no flag is a switch in one verb and a value in another', async (t) => {
  const parameters = Object.values(VERBS).flatMap((spec) => parametersOf(spec));
  const flags = parameters.filter(({ isPositional }) => !isPositional);
  t.strictSame(
    flags.filter(({ key, kind }) => isSwitch(flagOf(key)) !== (kind === 'flag')),
    [],
  );
});

t.test('flags go before or after the verb, under any of their names', async (t) => {
  matches(
    t,
    await parse(
      '--author',
      'bob',
      '--board=B',
      '--if-revision',
      'r',
      'complete',
      'a',
      'b',
      '--summary',
      '--x',
    ),
    {
      invocation: {
        name: 'complete',
        actor: 'bob',
        board: 'B',
        input: { ids: ['a', 'b'], result: '--x', if_revision: 'r' },
      },
    },
  );
  matches(t, await parse('create', 'A', '--blocked-by', 'b', '--blocked-by', 'c'), {
    invocation: { input: { parent: ['b', 'c'] } },
  });
  matches(t, await parse('specify', '--priority', '-1', '--', '--id'), {
    invocation: { name: 'edit', input: { id: '--id', priority: -1 } },
  });
});

withEachCaller(
  t,
  'bad input gets one clear line, the right exit code and an untouched board',
  async (t, caller) => {
    const project = await newProject(t, boardOf('One', 'Two boats'));
    project.caller = caller;
    const id = idOf(1);
    const cases: [string[], number, RegExp, (string | Buffer)?][] = [
      [['lsit'], 2, /Did you mean `list`/],
      [['done', id], 2, /Did you mean `complete`/],
      [['request-state', id, '--reason', 'x'], 2, /--state is required/],
      [['roles'], 2, /lanes --init/],
      [['create'], 2, /needs <title>/],
      [['create', 'two', 'words'], 2, /in quotes/],
      [['create', ' '], 2, /title is empty/],
      [['create', 'a\nb'], 2, /one line/],
      [['create', 'x'.repeat(1001)], 2, /1,000 characters/],
      [['create', 'x', '--bdy', 'y'], 2, /Did you mean --body/],
      [['update', id, '--label', 'y'], 2, /Did you mean --add-label or --remove-label/],
      [['update', id, '--title', 'y'], 2, /edit ID --title/],
      [['create', 'x', '--body'], 2, /--body needs a value/],
      [['create', 'x', '--body', 'a', '--body', 'b'], 2, /more than once/],
      [['create', 'x', '--priority', 'soon'], 2, /--priority: "soon"/],
      [['create', 'x', '--due', '03/04/2027'], 2, /ambiguous/],
      [['create', 'x', '--board', '../x'], 2, /not a board name/],
      [['comment', id, '-'], 2, /1 MiB/, 'é'.repeat(3 << 20)],
      [['comment', id, '-'], 2, /not UTF-8/, Buffer.from([0x61, 0xff])],
      [['complete', id, '--metadata', '{'], 2, /not JSON/],
      [['move', id, 'done'], 2, /goto/],
      [['goto', id, 'dnoe'], 2, /Did you mean "done"/],
      [['set', id, 'Blokced by', idOf(2)], 2, /Blocked by/],
      [['list', '--status', 'finished'], 2, /not a status or a lane/],
      [['list', '--board', 'nope'], 1, /no board "nope"/],
      [['show', 't_deadbeef'], 1, /no card t_deadbeef/],
      [['show', 'boat'], 1, /Did you mean t_\w+ \(Two boats\)\?/],
      [['show', 't_0000'], 1, /names 2 cards/],
    ];
    for (const [words, code, reason, stdin] of cases) {
      const ran = await project.run(['--json', ...words], { stdin });
      matches(t, ran, { code, stderr: /^error: .*\n$/ }, words.join(' ').slice(0, 40));
      t.match(ran.stderr, reason);
      t.strictSame(Object.keys(JSON.parse(ran.stdout).error), ['code', 'message', 'hint']);
    }
    t.equal(project.read(), boardOf('One', 'Two boats'));
  },
);

withEachCaller(t, 'output is plain, whole and fit for pipes', async (t, caller) => {
  const project = await newProject(t, boardOf('One'));
  project.caller = caller;
  const body = 'a long line of text\n'.repeat(40_000).trim();
  const created = await project.run('create Big --body -', {
    stdin: `\ufeff${body.replaceAll('\n', '\r\n')}`,
  });
  const [, id = ''] = /^Created (t_[0-9a-f]{8})/.exec(created.stdout) ?? [];
  t.equal((await project.json(['show', id])).task.body, body);
  const piped = execFileSync(
    'bash',
    ['-o', 'pipefail', '-c', '"$@" workflow show "$0" | head -1', id, ...commandOf(caller)],
    {
      cwd: project.root,
      encoding: 'utf8',
    },
  );
  t.equal(piped, `${id}  Big\n`);
  await project.json(['create', 'Part', '--subtask-of', id]);
  t.equal((await project.run('ls')).stdout, `${idOf(1)}  ready  One\n${id}  ready  Big [0/1]\n`);
  matches(t, await project.run(['complete', idOf(1), 'nope']), {
    code: 1,
    stdout: /^Completed/,
    stderr: /no card nope/,
  });
  await project.json('dispatching on');
  t.match((await project.run('drain --wait')).stdout, /^The home is draining: .*\n$/);
  project.write('.supercode/workflow.yaml', 'states: []\n');
  matches(t, await project.run('check'), { code: 0, stdout: /workflow.yaml: warning: .*not read/ });
});

t.test('the package exports a typed client and nothing more', async (t) => {
  const project = await newProject(t, boardOf('One'));
  const program = `
    import * as supercode from 'supercode-workflow';
    const client = await supercode.connect({ cwd: process.argv[1] });
    const error = await client.call('show', { id: 'nope' }).catch((error) => error);
    const cards = await client.call('list');
    console.log(Object.keys(supercode).join(), error instanceof supercode.WorkflowError, error.code, cards[0].title);`;
  const printed = execFileSync(
    process.execPath,
    ['--input-type=module', '-e', program, project.root],
    {
      cwd: CHECKOUT,
      encoding: 'utf8',
    },
  );
  t.equal(printed, 'WorkflowError,connect true not_found One\n');
});

t.test('a line with no flag gives what the parser gives for it', async (t) => {
  for (const [name, spec] of Object.entries(VERBS)) {
    const positionals = spec.positionals.map((_, at) => ['- "one"', '', 'help', '7'][at % 4]!);
    const words = { ...splitWords(['workflow', name]), positionals };
    t.strictSame(
      { ...readArguments(name, spec, words), json: true },
      readArguments(name, spec, { ...words, flags: [['json', null]] }),
      name,
    );
  }
});
