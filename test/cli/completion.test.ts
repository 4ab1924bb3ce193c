import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parseCommand } from '../../board/cli/command.js';
import { complete } from '../../board/cli/completion.js';
import { installationIn } from '../../board/client/installation.js';
import { temporaryFolder } from '../support/folders.js';
import { INSTALLATION } from '../support/installation.js';
import { containing, matches } from '../support/matches.js';
import { BINARY, CHECKOUT, Project, boardOf, idOf, newProject } from '../support/project.js';

// The build defines it; as 0, the owner that is up serves these calls.
Object.assign(globalThis, { BUILT_AT: 0 });

const ODD = `$(touch x) \`touch y\` it's "q" !! * \\`;
const DOCUMENT = `# Board

## t_d0000000 — Finished
status: done

## #190 — ${ODD}
status: todo
assignee: odd ${ODD}
labels: $(touch z)

### Tasks

- [ ] c2 Part

## t_a0000000 — Open
status: todo
`;

/** What zsh is offered for the words after `supercode`. */
async function offered(cwd: string, line: string): Promise<string[]> {
  const { lines } = await complete({
    installation: installationIn(join(CHECKOUT, 'dist')),
    options: { cwd, actor: 'ada' },
    json: false,
    input: { shell: 'zsh', words: [`supercode ${line}`] },
  });
  return lines.slice(1).map((each) => each.split('\t')[0]!);
}

/** Each types its input into an interactive shell; zsh edits lines only on a terminal. */
const TYPISTS = {
  bash: ['--norc', '-i'],
  zsh: [
    '-fc',
    `zmodload zsh/zpty; zpty z 'PS1=READY zsh -fi'
    while IFS= read -r line; do zpty -r z seen '*READY*'$'\\e[?2004h'; zpty -w z "$line"; done
    zpty -r z`,
  ],
};

t.test('with no board it offers what the verb table has, and makes nothing', async (t) => {
  const cwd = temporaryFolder(t);
  const cases: [string, string[]][] = [
    ['', ['workflow', 'message']],
    ['workflow req', ['request-review', 'request-changes', 'request-state']],
    ['--json message --as ada re', ['register', 'renew', 'reply']],
    ['workflow help sho', ['show']],
    ['workflow ls --s', ['--status', '--sort']],
    ['workflow list --sort due --s', ['--status']],
    ['workflow create "a --sort" --label a --la', ['--label']],
    ['workflow list --status re', ['ready', 'review']],
    ['workflow list --sort=cr', ['--sort=created', '--sort=created-desc']],
    ['workflow convert --to s', ['sqlite']],
    ['workflow boards s', ['switch', 'show']],
    ['workflow goto t_1 d', ['done']],
    ['workflow show ', []],
    ['workflow show -- --', []],
    ['workflow nonsense x ', ['--root', '--board', '--as', '--json', '--help']],
    ['workflow --root "" show ', []],
  ];
  for (const [line, words] of cases) t.strictSame(await offered(cwd, line), words, line);
  t.strictSame(readdirSync(cwd), []);
});

t.test('on a board', async (t) => {
  const project = await newProject(t, DOCUMENT);
  const ada = await project.connect();
  project.write('BIG.md', boardOf(...Array.from({ length: 300 }, () => 'Card')));
  await ada.call('boards', { action: 'create', slug: 'big', document: 'BIG.md' });
  project.write('LANES.md', '## Todo\n\n- [ ] A\n\n## In Progress\n\n- [ ] B\n');
  await ada.call('boards', { action: 'create', slug: 'lanes', document: 'LANES.md' });
  await ada.call('message register', { name: 'ada' });
  const letter = await ada.call('message send', { to: 'ada', text: 'Hi' }, { actor: 'bob' });
  const [part] = (await ada.call('show', { id: '#190' })).subtasks;

  await t.test('it offers cards, open ones first, and what else the board has', async (t) => {
    const cases: [string, string[]][] = [
      ['workflow show ', ['#190', 't_a0000000', part!.id, 't_d0000000']],
      ['workflow reopen ', ['t_d0000000', '#190', 't_a0000000', part!.id]],
      ['workflow complete t_a0000000 \\#190 ', [part!.id, 't_d0000000']],
      ["workflow create A --parent '#190:", ['#190:c2']],
      ['workflow --board ', ['default', 'big', 'lanes']],
      ['workflow --board=lanes board --lane in', ['In Progress']],
      ['workflow list --label ', ['$(touch z)']],
      ['workflow --board big show t_0000012c', [idOf(300)]],
      ['workflow --board none show ', []],
      ['workflow list --where -is:ov', ['-is:overdue']],
      ["workflow claim --where='is:open status:ru", ['--where=is:open status:running']],
      ['workflow list --where mach', ['machine:', 'machine:*']],
      ['message ack ', [letter.id]],
      ['message send a', ['ada']],
    ];
    for (const [line, words] of cases) t.strictSame(await offered(project.root, line), words, line);
    t.strictSame(await offered('/', `workflow --root ${project.path('.supercode')} show t_a0`), [
      't_a0000000',
    ]);
    const many = await offered(project.root, 'workflow --board big show ');
    t.equal(many.length, 201);
    t.equal(many.at(-1), idOf(300), 'so that the shell types no more than all have in common');
  });

  for (const [shell, args] of Object.entries(TYPISTS)) {
    const skip = spawnSync(shell, ['-c', ':']).error && `${shell} is not installed`;
    await t.test(`Tab in ${shell} types each word exactly, and runs none`, { skip }, async (t) => {
      const home = new Project({ teardown() {} }, temporaryFolder(t));
      home.write(
        'supercode',
        `#!/bin/sh
        [ "$2" = completion ] && exec "${process.execPath}" "${BINARY}" "$@"
        for last; do :; done; printf '%s\\n' "$last" >> "$HOME/typed"`,
      );
      chmodSync(home.path('supercode'), 0o755);
      const cases = [
        ['request-r', 'request-review'],
        ['list --status=rea', '--status=ready'],
        ['show \\#19', '#190'],
        ['show \\#190:', '#190:c2'],
        ['list --label ', '$(touch z)'],
        ['list --assignee od', `odd ${ODD}`],
        ['list --assignee "od', `odd ${ODD}`],
        ["list --assignee 'od", `odd ${ODD}`],
        ['--board lanes goto A In\\ P', 'In Progress'],
        ["list --where '-is:open labe\t", '-is:open label:"$(touch z)"'],
        ['init --document LAN', 'LANES.md'],
      ].map(([keys, word]) => ({ keys, word }));
      const child = spawn(shell, args, {
        cwd: project.root,
        env: { HOME: home.root, PATH: `${home.root}:${process.env['PATH']}`, TERM: 'xterm' },
        stdio: ['pipe', 'ignore', 'ignore'],
        detached: true,
        timeout: 120_000,
        killSignal: 'SIGKILL',
      });
      const lines = [
        ...(shell === 'zsh' ? ['autoload -Uz compinit; compinit -u -D'] : []),
        `eval "$(supercode workflow completion ${shell})"`,
        ...cases.map(({ keys }) => `supercode workflow ${keys}\t`),
        'exit',
      ];
      child.stdin.end(`${lines.join('\n')}\n`);
      await once(child, 'close');
      t.strictSame(
        home.read('typed').split('\n').slice(0, -1),
        cases.map(({ word }) => word),
      );
      t.strictSame(
        ['x', 'y', 'z'].filter((name) => existsSync(project.path(name))),
        [],
      );
    });
  }
});

t.test('a mistyped choice is pointed to the nearest', async (t) => {
  const terminal = { interactive: false, color: false, columns: null };
  const mistakes = {
    'export --format jsnol': '"jsonl"',
    'boards lsit': '"list"',
    'list --stauts ready': '--status',
    LIST: '`list`',
  };
  for (const [words, meant] of Object.entries(mistakes)) {
    matches(
      t,
      await parseCommand({ argv: ['workflow', ...words.split(' ')], terminal }, INSTALLATION),
      {
        output: { code: 2, stderr: containing(`Did you mean ${meant}?`) },
      },
    );
  }
});
