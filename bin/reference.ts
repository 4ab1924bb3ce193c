// `npm run docs`.
import { writeFileSync } from 'node:fs';
import { generatedPages } from './reference/pages.js';

for (const [path, text] of generatedPages()) writeFileSync(path, text);
