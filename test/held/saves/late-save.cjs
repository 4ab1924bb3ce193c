// Preloaded into owners. If the JSON file named by SWAP_PLAN exists at a swap, the plan in it is
// carried out once: a save in the last moment, a kill or a second save right after the swap, or a swap
// that is refused.
const fs = require('node:fs');
const { beforeEachFileStep, beforeEachSwap } = require('../../faults/steps.cjs');

function save(target, text, how) {
  fs.writeFileSync(how === 'by rename' ? `${target}~` : target, text);
  if (how === 'by rename') fs.renameSync(`${target}~`, target);
}

const die = () => process.kill(process.pid, 'SIGKILL');

/**
 * An editor reloads what the swap put in place, and saves it with one replacement. It does so at once,
 * or as the owner begins to write its next file and dies.
 */
function editAfterSwap(target, [old, typed], isKilled) {
  const stop = beforeEachFileStep((step) => {
    if (isKilled ? step !== 'openSync' : step === 'renameat2') return;
    stop();
    save(target, fs.readFileSync(target, 'utf8').replace(old, typed), 'by rename');
    if (isKilled) die();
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
  if (nextEdit) editAfterSwap(target, nextEdit, isKilled);
  else if (isKilled) beforeEachFileStep((step) => step !== 'renameat2' && die());
  return undefined;
}

if (process.argv[1].endsWith('owner.cjs')) beforeEachSwap(carryOut);
