// Preloaded into owners. If the JSON file named by SWAP_PLAN exists at a swap, the plan in it is
// carried out once: a save in the last moment, a kill or a second save right after the swap, or a swap
// that is refused.
const fs = require('node:fs');
const { beforeEachFileStep, beforeEachSwap } = require('../../faults/steps.cjs');

function save(target, text, how) {
  fs.writeFileSync(how === 'by rename' ? `${target}~` : target, text);
  if (how === 'by rename') fs.renameSync(`${target}~`, target);
}

/** An editor reloads what the swap put in place, and saves it with one replacement. */
function editAfterSwap(target, [old, typed]) {
  const stop = beforeEachFileStep((step) => {
    if (step === 'renameat2') return;
    stop();
    save(target, fs.readFileSync(target, 'utf8').replace(old, typed), 'by rename');
  });
}

function carryOut() {
  const path = process.env.SWAP_PLAN;
  if (!fs.existsSync(path)) return undefined;
  const { target, text, how, isKilled, nextEdit, refusal } = JSON.parse(
    fs.readFileSync(path, 'utf8'),
  );
  if (refusal) return refusal;
  fs.unlinkSync(path);
  save(target, text, how);
  if (nextEdit) editAfterSwap(target, nextEdit);
  if (isKilled)
    beforeEachFileStep((step) => step !== 'renameat2' && process.kill(process.pid, 'SIGKILL'));
  return undefined;
}

if (process.argv[1].endsWith('owner.cjs')) beforeEachSwap(carryOut);
