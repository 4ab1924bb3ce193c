import { flagOf, parametersOf } from '../../board/contract/verb-spec.js';
import { VERBS } from '../../board/contract/verbs.js';
import { fieldAskedFor } from '../../board/model/field-keys.js';
import { FIELDS, FIELD_NAMES, type FieldName, isProperty } from '../../board/model/fields.js';
import { codes, fenced, page, table } from './markdown.js';

function jsonKeysOf(name: FieldName): string {
  const { json, alias } = FIELDS[name];
  if (json) return codes(Object.keys(json(null) as object));
  if (alias) return codes([alias]);
  return isProperty(name) ? '' : 'in `fields`';
}

/** A flag that can be repeated is named in the singular. */
function flagsOf(name: FieldName): string[] {
  return parametersOf(VERBS.create)
    .filter(({ key }) => (fieldAskedFor(key) ?? fieldAskedFor(`${key}s`)) === name)
    .map(({ key }) => `--${flagOf(key)}`);
}

export function fieldsPage(): string {
  const rows = FIELD_NAMES.map((name) => {
    const { key, spellings = [], type, about } = FIELDS[name];
    return [codes([key, ...spellings]), jsonKeysOf(name), codes(flagsOf(name)), type.takes, about];
  });
  return page('Fields', 'board/model/fields.ts', [
    'A field is a named value on a card, such as its due date. In [markdown](markdown.md) it is a line like\n`Due: 2027-03-05`. You can also set it with a flag of `create`, or later with `set`:',
    fenced(
      'sh',
      'supercode workflow create "Export invoices" --due friday',
      'supercode workflow set t_1a2b3c4d priority high',
    ),
    'These are the fields that supercode knows. Any other key is a custom field. Case, spaces, `-` and `_`\nin a key make no difference, and `none` means no value.',
    table(['In markdown', 'In JSON', 'Flag of `create`', 'Value', 'Meaning'], rows),
    '"In JSON" is the key in what `--json` prints; [Calling](calling.md) has the other keys of a card.\n[Files](files.md) and [SQLite](sqlite.md) say how those boards store the fields.',
  ]);
}
