import { execFile } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { systemCode } from '../model/errors.js';

const GRACE_MS = 300;
const LOOK_MS = 10;

type Parentage = readonly [pid: number, parent: number];

function parentageInProc(name: string): Parentage[] {
  if (!/^\d+$/.test(name)) return [];
  try {
    const stat = readFileSync(`/proc/${name}/stat`, 'latin1');
    // The command's name comes first, and may hold spaces and brackets.
    return [[Number(name), Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[1])]];
  } catch (error) {
    // The process has just left, or is another user's.
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(systemCode(error) ?? '')) return [];
    throw error;
  }
}

async function listProcesses(): Promise<Parentage[]> {
  // Small Linux images have no `ps`.
  if (process.platform === 'linux') return readdirSync('/proc').flatMap(parentageInProc);
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=', '-o', 'ppid=']);
  return [...stdout.matchAll(/(\d+) +(\d+)/g)].map(([, pid, of]) => [Number(pid), Number(of)]);
}

/** Says whether the process was still there. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (systemCode(error) === 'ESRCH') return false;
    throw error;
  }
}

/** Ends a child of ours and all that it started. Git alone would leave a hanging ssh behind. */
export async function endProcessTree(root: number): Promise<void> {
  const processes = await listProcesses();
  const tree = new Set([root]);
  for (const member of tree) {
    for (const [pid, parent] of processes) if (parent === member) tree.add(pid);
  }
  // TERM comes first so that git removes its own lock files.
  let left = [...tree].filter((pid) => send(pid, 'SIGTERM'));
  for (let waited = 0; left.length > 0 && waited < GRACE_MS; waited += LOOK_MS) {
    await setTimeout(LOOK_MS);
    left = left.filter((pid) => send(pid, 0));
  }
  for (const pid of left) send(pid, 'SIGKILL');
}
