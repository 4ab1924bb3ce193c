// Runs before the build of an install. It is JavaScript because what it looks for runs TypeScript.
import { existsSync } from 'node:fs';

if (!['esbuild', 'tsx', 'typescript'].every((tool) => existsSync(`node_modules/${tool}`))) {
  console.error(`supercode cannot be built: npm has not installed its build tools, which it leaves
out of a global install and under --omit=dev. Pack it first.

  From a git URL:  npm install -g "./$(npm pack --silent git+URL)"
  In a clone:      npm ci --include=dev && npm install -g "./$(npm pack --silent)"
`);
  process.exit(1);
}
