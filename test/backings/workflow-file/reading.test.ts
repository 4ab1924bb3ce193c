import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import t from 'tap';
import { parse } from 'yaml';
import { mergeWorkflow } from '../../../board/backings/workflow-file/merge-workflow.js';
import { readWorkflow } from '../../../board/backings/workflow-file/read-workflow.js';
import { readSettings } from '../../../board/dispatch/settings.js';
import { matches } from '../../support/matches.js';
import { LANES } from '../../support/workflow.js';

const WHOLE = `${LANES}roles:
  Lead: [ada, "@bo", 007]
rules:
  - { to: shipped, by: [lead, cy], say: Only a lead ships. }
  - from: [Design, todo]
    to: QA
    require: "has:pr"
`;

t.test('a file gives its lanes in order, its roles, and its rules with their lines', async (t) => {
  matches(t, readWorkflow(WHOLE), {
    doubts: [],
    definition: {
      lanes: [
        { name: 'Backlog', stage: 'triage', isDefault: false, limit: null, worker: null },
        { name: 'Ready' },
        { name: 'Design' },
        { name: 'Doing', stage: 'running', isDefault: true },
        { name: 'QA' },
        { name: 'Shipped' },
      ],
      rules: [
        {
          from: null,
          to: { lanes: ['Shipped'], statuses: [] },
          by: { written: ['lead', 'cy'], people: ['ada', 'bo', '007', 'cy'] },
          require: null,
          say: 'Only a lead ships.',
          line: 11,
        },
        {
          from: { lanes: ['Design'], statuses: ['todo'] },
          by: null,
          require: { root: { kind: 'key' } },
          line: 12,
        },
      ],
    },
  });
  matches(t, readWorkflow('lanes:\n  Now: Todo\n  2027: triage\n  010: done\n  null: review'), {
    definition: { lanes: [{ name: 'Now' }, { name: '2027' }, { name: '010' }, { name: 'null' }] },
  });
  matches(t, readWorkflow('roles: { lead: ada }\nrules:\n  - { by: leed }\n  - { to: done }'), {
    definition: { lanes: [] },
    doubts: [
      { line: 3, problem: /"leed" is no role.*write lead/ },
      { line: 4, problem: /holds nothing back/ },
    ],
  });
});

const manyLanes = Array.from({ length: 101 }, (_, at) => `  L${at}: todo\n`).join('');

/** The last column says whether the JSON Schema can see the fault too. */
const FAULTS: [text: string, line: number, problem: RegExp, isInSchema: boolean][] = [
  ['lanes:\n  A: todo\n  B: [todo\n', 4, /not valid YAML/, false],
  ['lanes:\n  A: todo\n  A: done\n', 3, /not valid YAML.*unique/, false],
  ['lanes:\n  A: todo\n  B: *gone\n', 3, /not valid YAML/, false],
  ['- A\n', 1, /the file: expected `key: value`/, true],
  ['\nlane:\n  A: todo\n', 2, /lane: not a setting; did you mean lanes\?/, true],
  ['lanes: [A, B]\n', 1, /lanes: expected lines like/, true],
  ['lanes:\n  A: todo\n  B: runing\n', 3, /lanes\.B.*did you mean running\?/, true],
  ['lanes:\n  A:\n', 2, /lanes\.A: expected a status/, true],
  ['lanes:\n  A: { limit: 2 }\n', 2, /status: expected one of/, true],
  ['lanes:\n  A:\n    status: todo\n    limt: 2\n', 4, /did you mean limit\?/, true],
  ['lanes:\n  A: { status: todo, limit: -1 }\n', 2, /expected 0 or more/, true],
  ['lanes:\n  A: { status: todo, command: [make] }\n', 2, /command: not a setting/, true],
  ['lanes:\n  A: { status: done, paused: true }\n', 2, /has the status todo/, false],
  ['lanes:\n  To do: todo\n  TODO: todo\n', 3, /same name as "To do"/, false],
  ['lanes:\n  "A\\nB": todo\n', 2, /a name is one line/, false],
  ['lanes:\n  __proto__: todo\n', 2, /cannot be the name/, false],
  [`lanes:\n  ${'x'.repeat(81)}: todo\n`, 2, /up to 80 characters/, true],
  [`lanes:\n${manyLanes}`, 1, /at most 100 lanes/, false],
  [LANES.replace(': running', ': { status: running, default: true }'), 5, /default for/, false],
  [`${LANES}rules:\n  - { to: Shiped, by: [] }\n`, 9, /did you mean "Shipped"\?/, false],
  [`${LANES}rules:\n  - to: QA\n    requires: x\n`, 10, /did you mean require\?/, true],
  [`${LANES}rules:\n  - to: QA\n    require: "(has:pr"\n`, 10, /column 1.*never closed/, false],
  [`${LANES}rules:\n  to: QA\n`, 8, /expected a list/, true],
  ['roles:\n  lead: { ada: 1 }\n', 2, /roles\.lead: expected a name/, true],
];

t.test('a fault is named with its line', async (t) => {
  for (const [text, line, problem] of FAULTS) matches(t, readWorkflow(text), { line, problem });
  matches(t, readWorkflow('['.repeat(60_000)), { problem: /not valid YAML/ });
});

function validator(name: string): (yaml: string) => boolean {
  const path = join(import.meta.dirname, `../../../dist/schemas/${name}.schema.json`);
  const validate = new Ajv({ allowUnionTypes: true }).compile(
    JSON.parse(readFileSync(path, 'utf8')),
  );
  return (yaml) => validate(parse(yaml));
}

t.test('the JSON Schema of a workflow agrees with the reader', async (t) => {
  const isValid = validator('workflow');
  for (const text of [WHOLE, '', 'roles:\nrules:\n  - { to: done, by: ada }'])
    t.ok(isValid(text), text);
  for (const [text, , , isInSchema] of FAULTS) if (isInSchema) t.notOk(isValid(text), text);
});

t.test('the JSON Schema of dispatch.yaml agrees with its reader', async (t) => {
  const isValid = validator('dispatch');
  const path = join(import.meta.dirname, '../../../dist/schemas/dispatch.schema.json');
  const { workers, land } = JSON.parse(readFileSync(path, 'utf8')).properties;
  const { command, stall } = workers.anyOf[0].additionalProperties.properties;
  t.match([command.description, stall.description], [/^What to run/, /no heartbeat/]);
  t.match(land.description, /^The command that lands finished work/, 'without its links');
  const good = [
    '',
    'workers:\n  a: { channel: true }',
    'workers:\n  a: { command: make, env: { N: 1, ON: true }, timeout: 1h30m, on_success: review }',
    'land: [sleep, 1]\nfindings: { ready_waiting: off, blocked_long: 2d, stale_save: false }',
    'repos:\nbudget: { per_day: 2.50 }\nmax_parallel: 0\nsettle: 3',
  ];
  const bad = [
    'max_paralel: 2',
    'max_parallel: -1',
    'workers:\n  a: { workspace: scratch }',
    'workers:\n  a:',
    'workers:\n  a: { command: null, channel: false }',
    'workers:\n  a: { comand: make }',
    'workers:\n  a: { command: make test }',
    'workers:\n  a: { command: [] }',
    'approve: anyone',
    'settle: soon',
    'findings: { ready_waiting: never }',
  ];
  for (const text of [...good, ...bad]) {
    const verdicts = [isValid(text), 'settings' in readSettings(text)];
    t.strictSame(verdicts, [good.includes(text), good.includes(text)], text);
  }
});

t.test('a merge of two files that work gives one that works, and loses no change', async (t) => {
  const merge = (base: string | undefined, ours: string, theirs: string): string => {
    const [was, mine, published] = [base, ours, theirs].map((text) =>
      text === undefined ? undefined : Buffer.from(text),
    );
    const merged = mergeWorkflow({ base: was, ours: mine, theirs: published })!;
    t.ok('definition' in readWorkflow(merged.toString()));
    const again = mergeWorkflow({ base: was, ours: merged, theirs: published });
    t.equal(again?.toString(), merged.toString(), 'it can be made again after a crash');
    return merged.toString();
  };
  const note = '# Conflict: this file was changed in two places. The changes that gave way:\n';
  const renamed = LANES.replace('Ready', 'Next');
  t.equal(
    merge(LANES, LANES.replace('Design', 'Spec'), renamed),
    renamed.replace('Design', 'Spec'),
  );
  t.equal(
    merge(LANES, LANES.replace('Ready', 'Soon'), renamed),
    `${renamed}${note}# +   Soon: todo\n`,
  );
  const rule = 'rules:\n  - { to: Ready, by: [ada] }\n';
  t.equal(
    merge(LANES, LANES + rule, renamed),
    `${renamed}${note}# + rules:\n# +   - { to: Ready, by: [ada] }\n`,
    'a rule for a lane that the other side renamed',
  );
  t.equal(merge(undefined, LANES, renamed), `${renamed}${note}# +   Ready: todo\n`);
  const crlf = (text: string) => text.replaceAll('\n', '\r\n');
  t.equal(
    merge(LANES, `${LANES}  Dropped: cancelled`, crlf(renamed)),
    crlf(`${renamed}  Dropped: cancelled\n`),
  );
});
