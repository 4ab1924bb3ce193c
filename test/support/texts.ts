import fc from 'fast-check';

/** One-line texts that other tools have mistaken for structure, flags or numbers. */
export const AWKWARD_LINES = [
  '## Done',
  '- [ ] x',
  'status: done',
  '```js',
  '---',
  'Fix bug #42',
  '1e3',
  'help',
  '- item',
  '"q"',
  '$(touch x)',
  '🚀 naïve 日本語',
  '\x1b[31mred\x1b]0;title\x07\x9b2J',
];

const PIECES = AWKWARD_LINES.concat(
  ['## t_0000dead — Ghost', '### Comments', '### Result', '<!--', '-->', '%%', '~~~', '==='],
  ['<<<<<<< HEAD', '\\', '    ', '\t', 'Blocked by: t_00000001', '^t-00abcdef', '@bob', '#tag'],
);

export const awkwardLine = fc
  .array(fc.oneof(fc.constantFrom(...PIECES), fc.string({ maxLength: 6 })), {
    minLength: 1,
    maxLength: 3,
  })
  .map((pieces) => pieces.join(' ').trim())
  .filter((line) => line !== '');

export const awkwardText = fc
  .tuple(awkwardLine, fc.array(fc.constantFrom('', ...PIECES), { maxLength: 5 }), awkwardLine)
  .map(([first, middle, last]) => [first, ...middle, last].join('\n'));
