// `npm run docs`.
import { writeFileSync } from 'node:fs';
import { verbReference } from '../board/cli/reference.js';

writeFileSync('docs/verbs.md', verbReference());
