// What `version-1-engine` says.
import type { Calls, JobResult } from '../../board/cluster/messages.js';
import type { Presence } from '../../board/cluster/presence.js';

const caller = { key: 'mybbtw4x', activity: 'supercode-job-1', launch: 'mybbtw4xb469' };
const wishes = { stop: false, heartbeats: 2 };
const work = { commit: 'a'.repeat(40) };
const output = { stdoutTail: 'Built\n', outputTail: 'Built\n' };
const end = { kind: 'exited', code: 0, signal: null, awakeMs: 120, ...output } as const;

export const CALLS: Calls = {
  begin: { request: { ...caller, runner: 'build7', path: '/work/1' }, answer: { brief: 'Build' } },
  verb: {
    request: { ...caller, request: { id: '1', request: { id: 'a', cwd: '/work/1' }, work } },
    answer: {
      ...wishes,
      response: { kind: 'answered', reply: { type: 'result', value: [], warnings: [] } },
    },
  },
  logs: { request: [{ ...caller, at: 0, bytes: 'QnVpbHQK' }], answer: [wishes] },
  end: { request: { ...caller, end, work }, answer: null },
};

export const RESULT: JobResult = { end, work, launch: caller.launch };

export const PRESENCE: Presence = {
  id: '5f3a',
  name: 'build7',
  pool: 'linux',
  running: 1,
  maxParallel: 4,
  state: 'left',
};
