import { execFileSync } from 'node:child_process';
import t from 'tap';
import { privateFolder } from '../../board/home/paths.js';
import { skipNative } from '../support/callers.js';
import { matches } from '../support/matches.js';
import { boardOf, newProject } from '../support/project.js';

const TOLD = { code: 3, stderr: new RegExp(`a sandbox .*EPERM.* ${privateFolder()} .*MCP`) };

const REFUSE_IN_NODE = `require('net').connect = () => {
  const socket = new (require('net').Socket)();
  return socket.destroy(Object.assign(new Error('connect EPERM'), { code: 'EPERM', syscall: 'connect' }));
};`;
const REFUSE_IN_LIBC = `#include <errno.h>
int connect(int fd, const void *address, unsigned size) { errno = EPERM; return -1; }`;

t.test('a caller that a sandbox keeps from the socket is told so', async (t) => {
  const project = await newProject(t, boardOf('One'));
  project.caller = 'node';
  project.write('refuse.cjs', REFUSE_IN_NODE);
  const NODE_OPTIONS = `--require ${project.path('refuse.cjs')}`;
  matches(t, await project.run('list', { env: { NODE_OPTIONS } }), TOLD);

  const skip = skipNative || (process.platform !== 'linux' && 'needs LD_PRELOAD');
  await t.test('in the native caller too', { skip }, async (t) => {
    const library = project.path('refuse.so');
    execFileSync('cc', ['-shared', '-fPIC', '-xc', '-', '-o', library], { input: REFUSE_IN_LIBC });
    project.caller = 'native';
    const env = { LD_PRELOAD: library, ASAN_OPTIONS: 'verify_asan_link_order=0' };
    for (const verb of ['list', 'status']) matches(t, await project.run(verb, { env }), TOLD);
  });
});
