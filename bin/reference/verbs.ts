import { type VerbSpec, flagOf, parametersOf, synopsisOf } from '../../board/contract/verb-spec.js';
import { VERB_GROUPS, wordsOf } from '../../board/contract/verbs.js';
import { code, codes, fenced, page } from './markdown.js';

const OPENING = `Each verb follows \`supercode workflow\`, apart from those of \`supercode message\`.
[Calling](calling.md) has the flags that they all take and the JSON, and [Errors](errors.md) has the exit statuses.`;

function entry(name: string, spec: VerbSpec): string[] {
  const rows = parametersOf(spec).map(({ key, kind, description, isPositional, aliases }) => {
    const flags = [flagOf(key), ...aliases].map(
      (flag) => `--${flag}${kind === 'flag' ? '' : ' …'}`,
    );
    return `- ${codes(isPositional ? [key] : flags)}: ${description.replace('<card>:c2', code)}`;
  });
  const also = spec.aliases && `Also ${codes(spec.aliases)}.`;
  return [
    `### ${code(synopsisOf(name, spec))}`,
    [`${spec.summary}.`, spec.details, also].filter(Boolean).join(' '),
    rows.join('\n'),
    fenced('sh', `supercode ${wordsOf(name).command} ${spec.example}`),
  ].filter(Boolean);
}

export function verbsPage(): string {
  const groups = Object.values(VERB_GROUPS).flatMap((each) => Object.entries(each));
  return page('Verbs', 'board/contract/', [
    OPENING,
    ...groups.flatMap(([heading, verbs]) => [
      `## ${heading}`,
      ...Object.entries(verbs).flatMap(([name, spec]) => entry(name, spec)),
    ]),
  ]);
}
