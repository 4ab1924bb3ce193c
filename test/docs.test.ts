import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Nodes } from 'mdast';
import { remark } from 'remark';
import t from 'tap';
import * as z from 'zod';
import { generatedPages } from '../bin/reference/pages.js';
import { settingRows } from '../bin/reference/setting-rows.js';
import { GLOBAL_FLAGS, flagsOf } from '../board/cli/arguments.js';
import { specOf, verbNamed } from '../board/contract/verbs.js';
import { splitWords } from '../board/contract/words.js';
import { VARIABLES } from '../board/home/variables.js';
import { attempt } from '../board/model/errors.js';

const CHECKOUT = join(import.meta.dirname, '..');
const manual = readdirSync(join(CHECKOUT, 'docs'), { recursive: true, encoding: 'utf8' }).filter(
  (name) => name.endsWith('.md'),
);
const PAGES = ['README.md', 'overview.md', ...manual.map((name) => `docs/${name}`)];

function within(node: Nodes): Nodes[] {
  return [node, ...('children' in node ? node.children.flatMap(within) : [])];
}

const nodesOf = new Map(
  PAGES.map((page) => [page, within(remark.parse(readFileSync(join(CHECKOUT, page), 'utf8')))]),
);

/** The anchor that GitHub gives a heading. */
function anchorOf(heading: Nodes): string {
  const text = within(heading).map((node) => ('value' in node ? node.value : ''));
  return text
    .join('')
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

function linksOf(page: string): { file: string; anchor: string | undefined }[] {
  return (nodesOf.get(page) ?? []).flatMap((node) => {
    if (!('url' in node) || URL.canParse(node.url)) return [];
    const [path, anchor] = node.url.split('#');
    return { file: path ? join(dirname(page), path) : page, anchor };
  });
}

t.test('relative links and their anchors resolve', async (t) => {
  for (const page of PAGES) {
    const broken = linksOf(page).filter(({ file, anchor }) =>
      anchor === undefined
        ? !existsSync(join(CHECKOUT, file))
        : !nodesOf.get(file)?.some((node) => node.type === 'heading' && anchorOf(node) === anchor),
    );
    t.strictSame(broken, [], page);
  }
});

t.test('the README or the index links to every page', async (t) => {
  const linked = new Set([
    'README.md',
    ...['README.md', 'docs/README.md'].flatMap(linksOf).map(({ file }) => file),
  ]);
  t.strictSame(
    PAGES.filter((page) => !linked.has(page)),
    [],
  );
});

t.test('the tutorial and the guides stay under 7,000 words', async (t) => {
  const pages = PAGES.filter((page) => /^docs\/(tutorial\.md|guides\/)/.test(page));
  const words = pages.flatMap((page) => readFileSync(join(CHECKOUT, page), 'utf8').match(/\S+/g));
  t.ok(words.length < 7000, `${words.length} words`);
});

const textOf = (path: string) => readFileSync(join(CHECKOUT, path), 'utf8');

function filesIn(...folders: string[]): string[] {
  return folders.flatMap((folder) =>
    readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: 'utf8' })
      .map((name) => join(folder, name))
      .filter((path) => statSync(join(CHECKOUT, path)).isFile()),
  );
}

t.test('the generated pages are up to date', async (t) => {
  const outdated = [...generatedPages()].filter(([path, text]) => textOf(path) !== text);
  t.strictSame(
    outdated.map(([path]) => path),
    [],
    'run `npm run docs`',
  );
  t.throws(
    () => settingRows(z.object({ forge: z.object({ poll: z.string() }).describe('A forge.') })),
    /forge.poll has no description/,
  );
});

t.test('the manual has each of our environment variables', async (t) => {
  const betweenOurProcesses = ['SUPERCODE_HAND_OVER', 'SUPERCODE_LAUNCH'];
  const used = filesIn('bin', 'board').flatMap(
    (path) => textOf(path).match(/\bSUPERCODE_[A-Z_]+/g) ?? [],
  );
  t.strictSame(
    used.filter((name) => !(name in VARIABLES) && !betweenOurProcesses.includes(name)),
    [],
  );
});

t.test('each page that source, scripts or messages name exists', async (t) => {
  // Other tests make up such paths for their own repositories.
  const scripts = filesIn('test').filter((path) => /\.sh$|^test\/(bench|soak)\//.test(path));
  const files = [...filesIn('bin', 'board', '.ci', 'docs/demos'), ...scripts, 'package.json'];
  const named = files.flatMap((file) =>
    // A name in capitals, as in docs/BOARD.md, is a user's board in an example.
    (textOf(file).match(/\bdocs\/(?:[a-z][\w/-]*|README)\.md/g) ?? []).map((page) => ({
      file,
      page,
    })),
  );
  t.ok(named.length > 0);
  t.strictSame(
    named.filter(({ page }) => !PAGES.includes(page)),
    [],
  );
});

/** A call, up to where a shell or the text around it would end it. */
const CALL = /\bsupercode (?:workflow|message) (?:\\\n|"[^"\n]*"|'[^'\n]*'|[^\n"'`|;&#()<>])*/g;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s\\])+/g;

/** The verbs and flags that these calls name and that do not exist. */
function unknownWordsIn(code: string): string[] {
  return (code.match(CALL) ?? []).flatMap((call) => {
    const argv = call.replaceAll(/[[\]]/g, '').match(WORD)!.slice(1);
    const { group, verb, flags } = splitWords(argv);
    // Capitals, dots and variables stand for any verb.
    if (verb === undefined || verb === 'help' || !/^[a-z]/.test(verb)) return [];
    const name = attempt(() => verbNamed(group === 'message' ? `message ${verb}` : verb));
    if ('error' in name) return [verb];
    const known = Object.entries({
      help: {},
      ...GLOBAL_FLAGS,
      ...flagsOf(specOf(name.done)),
    }).flatMap(([flag, options]) => [flag, 'alias' in options ? options.alias : []].flat());
    return flags.filter(([flag]) => !known.includes(flag)).map(([flag]) => `${verb} --${flag}`);
  });
}

t.test("each call in the manual's code names a real verb and real flags", async (t) => {
  const sample = [
    'supercode workflow --board b lsit',
    'supercode workflow create "a --b" --author ada \\\n  --lable x | grep --count x',
    'supercode message inbox --wait --where x # not --this',
  ];
  t.strictSame(unknownWordsIn(sample.join('\n')), ['lsit', 'create --lable', 'inbox --where']);
  for (const [page, nodes] of nodesOf) {
    const code = nodes.filter((node) => node.type === 'code' || node.type === 'inlineCode');
    t.strictSame(
      code.flatMap(({ value }) => unknownWordsIn(value)),
      [],
      page,
    );
  }
});
