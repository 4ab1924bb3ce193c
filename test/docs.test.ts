import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Nodes } from 'mdast';
import { remark } from 'remark';
import t from 'tap';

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
