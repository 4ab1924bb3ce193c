// Hands the file that Node was started with to `sources.cjs`.
import { fileURLToPath } from 'node:url';

const SOURCES = new URL('sources.cjs', import.meta.url);

export function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url);
  const [sources, path] = [SOURCES, fileURLToPath(url)].map((text) => JSON.stringify(text));
  const source = `import { run } from ${sources}; await run(${path});`;
  return { format: 'module', source, shortCircuit: true };
}
