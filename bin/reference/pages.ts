// The pages of the manual that are made from the code's own declarations.
import { errorsPage } from './errors.js';
import { fieldsPage } from './fields.js';
import { queryKeysPage } from './query-keys.js';
import { settingsPage } from './settings.js';
import { verbsPage } from './verbs.js';

/** Each page's text, by its path in the checkout. */
export function generatedPages(): Map<string, string> {
  return new Map([
    ['docs/reference/verbs.md', verbsPage()],
    ['docs/reference/fields.md', fieldsPage()],
    ['docs/reference/query-keys.md', queryKeysPage()],
    ['docs/reference/settings.md', settingsPage()],
    ['docs/reference/errors.md', errorsPage()],
  ]);
}
