// Generators of text that looks like a board's structure.
import fc from 'fast-check';
import { shortened } from '../../support/scale.js';
import { normalizeText } from '../../../board/model/text.js';

/** `PROPERTY_SEED` and `PROPERTY_SCALE` widen the search when hunting for a bug. */
export function runs(count: number, quick?: number): { seed: number; numRuns: number } {
  return { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: shortened(count, quick) };
}

const STRUCTURE = [
  ['# Top', '## Done', '### Notes', '#### Deep', '###### Six', '#', '## t_abcdef12 — Card'],
  ['### APP-12: Card', '### APP-13 Card', '### Acceptance', '### Tasks', '#### Result'],
  ['### Comments', 'Comments', 'Tasks', 'APP-12: Card', 't_abcdef12'],
  ['status: done', 'Status:done', '- status: done', '**Status:** done', 'status\\: done'],
  ['Blocked by: t_abcdef12', 'Blokced by: x', 'Owner: me', '- Owner: me', 'Priority: high'],
  ['- [ ] x', '- [x] c1 y ^t-abc123', '* [-] z', '- item', '-', '+', '1. one', '2) two', '1\\. a'],
  ['- Result: r', '- Comments', '- Acceptance', '- 2026-01-02T03:04:05Z ada: hi', 'ada: hi'],
  ['```', '```js', '````', '~~~', '\\```', '- ```', '> ```', '> quote', '| a | b |', '|---|---|'],
  ['---', '===', '***', '___', '- - -', '--', '=', '\\---', '\\\\---', '\\# x', '\\'],
  ['<!--', '-->', '<!-- c -->', '%%', '%% c %%', '<pre>', '</pre>', '<div>', '<?php', '<script>'],
  ['<<<<<<< HEAD', '=======', '>>>>>>> theirs', '||||||| base'],
  [
    '#tag',
    '@ada',
    'x #a @b',
    '#a x',
    'x ^5ggylw',
    '### x ^5ggylw',
    '%% kanban:settings',
    't001.1 x',
  ],
  ['<!-- supercode: {"lanes": {"Notes": "done"}} -->', '<!-- group -->', '**Complete**'],
  ['', '', '', '', 'plain words', 'plain words', 'more words'],
].flat();

const FRAGMENTS = [
  ['Fix bug #42', '1e3', 'help', 'none', 'yes', 'no', 'n/a', 'c1', 'UTF-8', 'word', 'é', 'à'],
  ['#', '##', '^t-abc123', '^x', ':', ': ', '—', ' — ', ' - ', '-', '·', ',', ';', '@', '"', '“'],
  ['[', ']', '[x]', '*', '**', '_', '__', '`', '\\', '&', '&#35;', '&#32;', '&#38;', '&amp;', '<'],
  [' ', ' ', '  ', '\t', '\u00a0', '\u2028', '\u3000', '\ufeff', '\ufffd', '\u0085', '\f', '\v'],
  ['🎉', '👩‍👩‍👧', '日本語', '\u001b[31m', '\u001b]0;x\u0007', '\0', '\u007f', '$&', '$(touch x)'],
].flat();

const structure = fc.constantFrom(...STRUCTURE);
const fragments = fc
  .array(fc.oneof({ arbitrary: fc.constantFrom(...FRAGMENTS), weight: 4 }, structure), {
    maxLength: 4,
  })
  .map((pieces) => pieces.join(''));
const indent = fc.constantFrom('', '', '', '', '', ' ', '  ', '  ', '   ', '    ', '\t', '\u00a0');

export const hostileLine: fc.Arbitrary<string> = fc
  .tuple(indent, fc.oneof({ arbitrary: structure, weight: 3 }, fragments))
  .map((pieces) => pieces.join(''));

/** A title or a field's value, as a verb passes it on. */
export const oneLine: fc.Arbitrary<string> = fc
  .oneof(structure, fragments)
  .map((text) => text.trim() || 'x');

/** A body, a comment or a result, as a verb passes it on. */
export const manyLines: fc.Arbitrary<string> = fc
  .array(hostileLine, { minLength: 1, maxLength: 7 })
  .map((lines) => normalizeText(lines.join('\n')) || 'x');

export interface FileForm {
  readonly eol: string;
  readonly encoding: 'utf8' | 'bom' | 'utf16le' | 'utf16be';
  readonly lastNewline: boolean;
}

export const fileForm: fc.Arbitrary<FileForm> = fc.record({
  eol: fc.constantFrom('\n', '\r\n'),
  encoding: fc.constantFrom('utf8', 'bom', 'utf16le', 'utf16be'),
  lastNewline: fc.boolean(),
});

export function encode(text: string, { eol, encoding, lastNewline }: FileForm): Buffer {
  const saved = (lastNewline ? text : text.replace(/\n$/, '')).replaceAll('\n', eol);
  if (encoding === 'utf8') return Buffer.from(saved);
  const bytes = Buffer.from(`\ufeff${saved}`, encoding === 'bom' ? 'utf8' : 'utf16le');
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}

/** The text with its byte order mark and line ends as they are. */
export function decode(bytes: Buffer, { encoding }: FileForm): string {
  if (encoding === 'utf16be') return Buffer.from(bytes).swap16().toString('utf16le');
  return bytes.toString(encoding === 'utf16le' ? encoding : 'utf8');
}

export const SNIPPETS = [
  '## Twin\nstatus: todo\n',
  '## Twin\nstatus: blocked',
  '# APP-1 Top\n\n### Tasks\n\n- [ ] a\n- [ ] a\n  - status: on hold\n- [x] c7 b\n',
  '## APP-2 Peer\nBlocked by: APP-1, m-12, "Twin"',
  '### t_abcdef12 Deep\nstatus: archived\n',
  'Underlined\n---\nstatus: doing\n',
  '  ## APP-3: Indented',
  '###### APP-4: Six',
  '## Notes\n\n- [ ] loose',
  '---\ntitle: front\n---',
];

export const LANE_SNIPPETS = [
  '## Todo\n',
  '## Todo\n\n- [ ] Twin\n- [ ] Twin #a\n  - [ ] a\n  - [ ] a',
  '## Doing\n\n### Group\n\n- [ ] Twin\n\n### Empty\n',
  '## Done\n\n**Complete**\n- [x] APP-1 One\n- APP-2 Two\n',
  '## Blocked\n1. first\n\n2. second ^abc\n',
  '***\n\n## Archive\n\n- [ ] Old',
  '## Notes\n\n- [ ] loose\n- prose',
  '### APP-3: Heading\n- Source: x\n',
  '### Twin\nWords.\n\n---\n',
  '# TODO\n- [ ] Twin',
  'Review\n---\n  - [ ] indented\n  - [ ] too',
  '- [ ] Twin\n  ```\n  code\n  ```\nprose',
  '---\nkanban-plugin: board\n---',
  '%% kanban:settings\n```\n{}\n```\n%%',
];
