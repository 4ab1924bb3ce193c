import { FIELDS, FIELD_NAMES } from '../../board/model/fields.js';
import { DERIVED_MEANINGS, TAKEN_IN_QUERIES } from '../../board/workflow/query/key-meanings.js';
import { DERIVED_ALIASES, nameOfField } from '../../board/workflow/query/keys.js';
import { STATES } from '../../board/workflow/query/states.js';
import { code, codes, fenced, page, table } from './markdown.js';

export function queryKeysPage(): string {
  const fields = FIELD_NAMES.map((name) => [
    code(nameOfField(name)),
    TAKEN_IN_QUERIES[name] ?? FIELDS[name].type.takes,
  ]);
  const derived = Object.entries(DERIVED_MEANINGS).map(([name, { takes, about }]) => {
    const aliases = Object.entries(DERIVED_ALIASES).filter(([, meant]) => meant === name);
    return [codes([name, ...aliases.map(([alias]) => alias)]), takes, about];
  });
  const states = Object.entries(STATES).map(([name, { about }]) => [code(`is:${name}`), about]);
  return page('Query keys', 'board/workflow/query/', [
    'A query picks cards by terms of the form `key:value` and `is:state`. This page lists the keys and the\nstates, and [Queries](queries.md) has the syntax.',
    fenced('sh', 'supercode workflow list --where "label:api due:<friday is:open"'),
    '## Keys',
    'Each [field](fields.md) is a key. Its other spellings work too, such as `labels` and `depends-on`. Text is\ncompared as a whole value. Any key that is not on this page is a custom field.',
    table(['Key', 'Takes'], fields),
    'These keys come from the rest of the card, and from the board:',
    table(['Key', 'Takes', 'Looks at'], derived),
    "If a card has a field named `Created`, `Started`, `Completed` or `Author`, a query uses that in place of the\nboard's record.",
    '## States',
    table(['State', 'Meaning'], states),
    '`status:blocked` is narrower than `is:blocked`: it leaves out the cards that wait for another card.',
  ]);
}
