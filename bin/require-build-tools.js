// Runs before the build of an install. It is JavaScript because what it looks for runs TypeScript.
import { existsSync } from 'node:fs';

if (!['esbuild', 'tsx', 'typescript'].every((tool) => existsSync(`node_modules/${tool}`))) {
  const install = `npm install -g ./supercode-workflow-${process.env.npm_package_version}.tgz`;
  console.error(`supercode cannot be built: npm has not installed its build tools, which it leaves
out of a global install and under --omit=dev. Pack it first.

  From a git URL:  npm pack git+URL && ${install}
  In a clone:      npm ci --include=dev && npm pack && ${install}
`);
  process.exit(1);
}
