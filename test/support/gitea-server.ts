// A real Gitea on loopback, started once for a test file.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import tap from 'tap';
import { forward } from './forge-proxy.js';
import { LOGINS, type Login } from './forge-rig.js';
import { freePort, requireProgram, skipWithout } from './servers.js';
import { until } from './until.js';

export const PASSWORD = 'only-for-tests';

export const basicAuth = (login: Login) => `Basic ${btoa(`${login}:${PASSWORD}`)}`;

export const giteaSkip = () => skipWithout('gitea', 'Gitea');

const settings = (folder: string, port: number) => `RUN_MODE = prod
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$16
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
[mirror]
ENABLED = false
[oauth2]
ENABLED = false
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Error
`;

/** Gitea refuses to run as root. */
function account(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

async function start() {
  const program = requireProgram('gitea');
  const folder = mkdtempSync(join(tmpdir(), 'supercode-gitea-'));
  const [port, user, config] = [await freePort(), account(), join(folder, 'app.ini')];
  writeFileSync(config, settings(folder, port));
  if (user.uid) for (const path of [folder, config]) chownSync(path, user.uid, user.gid!);
  const env = { PATH: process.env.PATH, HOME: folder, GITEA_WORK_DIR: folder, GOGC: '400' };
  const options = { ...user, env, cwd: folder };
  const run = (words: string) =>
    promisify(execFile)(program, ['--config', config, ...words.split(' ')], options);
  await run('migrate');
  await run(`admin user create --admin --username admin --password ${PASSWORD} --email a@b.test`);

  const server = spawn(program, ['--config', config, 'web'], { ...options, detached: true });
  let output = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (it) => (output += it));
  // Its group has the git commands and hooks that it runs.
  const stop = () => {
    if (server.exitCode === null) process.kill(-server.pid!, 'SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', stop);
  tap.teardown(() => {
    process.off('exit', stop);
    stop();
  });

  const origin = `http://127.0.0.1:${port}`;
  await until('Gitea answers', () => {
    if (server.exitCode !== null) throw new Error(`Gitea stopped: ${output}`);
    return fetch(`${origin}/api/healthz`).then(
      ({ ok }) => ok,
      () => false,
    );
  });
  const post = async (as: Login, path: string, body: object) => {
    const call = { method: 'POST', path, headers: { authorization: basicAuth(as) }, body };
    const answer = await forward(`${origin}/api/v1`, '', call);
    if (answer.status >= 300) throw new Error(`${path}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  };
  for (const username of LOGINS) {
    const person = { username, email: `${username}@example.test`, password: PASSWORD };
    await post('admin', '/admin/users', { ...person, must_change_password: false });
  }
  await post('admin', '/orgs', { username: 'acme' });
  const scopes = ['write:repository', 'write:issue'];
  const { sha1: token } = await post('bot', '/users/bot/tokens', { name: 'board', scopes });
  return { origin, token: token as string, post };
}

let started: ReturnType<typeof start> | undefined;

export const sharedGitea = () => (started ??= start());
