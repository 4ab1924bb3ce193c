// Preloaded into owners. The file that FUSE names has, for each owner to die, the steps it gets to
// take first, and collects the name of the step that each did not get to.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');

function burn(step) {
  const path = process.env.FUSE;
  if (!existsSync(path)) return;
  const fuse = JSON.parse(readFileSync(path, 'utf8'));
  if (fuse.lives.length === 0) return;
  const isOut = (fuse.lives[0] -= 1) < 0;
  if (isOut) fuse.lives.shift();
  if (isOut) fuse.diedBefore.push(step);
  writeFileSync(path, JSON.stringify(fuse));
  if (isOut) process.kill(process.pid, 'SIGKILL');
}

if (process.argv[1].endsWith('owner.cjs')) {
  for (const watch of Object.values(require('./steps.cjs'))) watch(burn);
}
