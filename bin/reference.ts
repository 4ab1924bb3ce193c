// `npm run docs`.
import { writeFileSync } from 'node:fs';
import { verbReference } from '../board/cli/help.js';

writeFileSync('docs/reference/verbs.md', verbReference());
