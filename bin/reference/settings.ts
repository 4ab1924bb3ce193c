import * as z from 'zod';
import { commonSchema } from '../../board/backings/config.js';
import { ALL_BACKINGS } from '../../board/backings/index.js';
import { workflowSchema } from '../../board/backings/workflow-file/schema.js';
import { runnerSchema } from '../../board/cluster/runner/settings.js';
import { settingsSchema } from '../../board/dispatch/settings.js';
import { VARIABLES } from '../../board/home/variables.js';
import { code, fenced, page, table } from './markdown.js';
import { type SettingRow, settingRows } from './setting-rows.js';

/** The keys under `prefix`, which get a table of their own. */
interface Part {
  readonly prefix: string;
  readonly heading: string;
  readonly opening: string;
}

const DISPATCH_PARTS: readonly Part[] = [
  {
    prefix: 'workers.NAME.',
    heading: 'Workers',
    opening: 'Each worker under `workers` has these keys.',
  },
  { prefix: 'forge.', heading: 'Forge', opening: 'These keys go under `forge`.' },
  {
    prefix: 'engine.',
    heading: 'Engine',
    opening: 'These keys go under `engine`, here and in `runner.yaml`.',
  },
  {
    prefix: 'findings.',
    heading: 'Findings',
    opening:
      'These keys go under `findings`. Each is a kind of finding, which is raised once its cause has lasted this\nlong. With `0s` it is raised at once.',
  },
];

const WORKFLOW_PARTS: readonly Part[] = [
  { prefix: 'lanes.NAME.', heading: 'Lanes', opening: 'Each lane under `lanes` has these keys.' },
  {
    prefix: 'rules.',
    heading: 'Rules',
    opening: 'Each [rule](rules.md) in the list under `rules` has these keys.',
  },
];

function tableOf(rows: readonly SettingRow[], prefix: string = ''): string {
  return table(
    ['Key', 'Type', 'Default', 'Meaning'],
    rows.map(({ path, type, fallback, meaning }) => [
      code(path.slice(prefix.length)),
      type,
      fallback,
      meaning,
    ]),
  );
}

/** The keys under `repeated` are in another table already. */
function tablesOf(schema: z.ZodType, parts: readonly Part[] = [], repeated?: string): string[] {
  const rows = settingRows(schema).filter(({ path }) => !repeated || !path.startsWith(repeated));
  return [
    tableOf(rows.filter(({ path }) => !parts.some(({ prefix }) => path.startsWith(prefix)))),
    ...parts.flatMap(({ prefix, heading, opening }) => [
      `### ${heading}`,
      opening,
      tableOf(
        rows.filter(({ path }) => path.startsWith(prefix)),
        prefix,
      ),
    ]),
  ];
}

export function settingsPage(): string {
  const ofBackings = ALL_BACKINGS.flatMap(({ title, settings }) =>
    settings
      ? [
          `A ${title} board's file is ${code(settings.name)}. It also has:`,
          ...tablesOf(z.object(settings.schema)),
        ]
      : [],
  );
  return page('Settings', 'the schemas that read these files', [
    'This page lists every key of the four settings files, and the environment variables.',
    table(
      ['File', 'Sets'],
      [
        ['[`dispatch.yaml`](#dispatchyaml)', 'the workers of one machine, and their limits'],
        [
          '[the workflow file](#the-workflow-file)',
          "a board's lanes and rules, for everyone who shares it",
        ],
        ['[`runner.yaml`](#runneryaml)', 'a machine that runs workers for another'],
        [
          "[a board's settings](#a-boards-settings)",
          'where the cards are, and how they are shared',
        ],
      ],
    ),
    'A dot in a key stands for nesting, and `NAME` for a name of your choice. A key with no default is not set\nunless you set it. A **time** is seconds, or like `90s` or `1h30m`. A **command** is a list of words, such as\n`[make, test]`, and no shell reads it. An **amount** is a cost, such as `2.50`.',
    '## dispatch.yaml',
    '`kanban/dispatch.yaml` in the [home](owner.md#the-home) sets up [the dispatcher](dispatch.md).',
    fenced(
      'yaml',
      'max_parallel: 2',
      'default_worker: coder',
      'workers:',
      '  coder: { command: [my-agent], workspace: worktree, timeout: 1h }',
    ),
    ...tablesOf(settingsSchema, DISPATCH_PARTS, 'boards.NAME.filler.'),
    '## The workflow file',
    '[The workflow file](workflow.md) lies beside the board. `lanes --init` writes one to start from.',
    ...tablesOf(workflowSchema(), WORKFLOW_PARTS),
    '## runner.yaml',
    'A [runner](runners.md) reads this file when it starts.',
    ...tablesOf(runnerSchema, [], 'engine.'),
    "## A board's settings",
    "`init` writes a JSON file in the [board's folder](boards.md) in the home. Every such file has these keys:",
    ...tablesOf(commonSchema),
    ...ofBackings,
    '## Environment variables',
    table(
      ['Variable', 'Meaning'],
      Object.entries(VARIABLES).map(([name, meaning]) => [code(name), meaning]),
    ),
  ]);
}
