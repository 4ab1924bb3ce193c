// Hands each notice to the `notify` command, in order.
import { spawn } from 'node:child_process';
import { ownerEnvironment } from '../home/environment.js';
import { excerpt } from '../model/text.js';
import type { DispatchHost } from './host.js';
import type { Notice, Records } from './records.js';

const TIMEOUT_MS = 30_000;

function deliver(
  [program = '', ...args]: readonly string[],
  notice: Notice,
  cwd: string,
): Promise<void> {
  const env = { ...ownerEnvironment(process.env), SUPERCODE_HOME: cwd };
  const limits = { timeout: TIMEOUT_MS, killSignal: 'SIGKILL' } as const;
  const child = spawn(program, args, { cwd, env, stdio: ['pipe', 'ignore', 'pipe'], ...limits });
  let complaint = '';
  child.stderr.on(
    'data',
    (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-2000)),
  );
  // A command that does not read its input has still been told.
  child.stdin.on('error', () => child.stdin.destroy()).end(`${JSON.stringify(notice)}\n`);
  return new Promise((resolve, reject) => {
    child.on('error', reject).on('exit', (code, signal) => {
      child.stderr.destroy();
      if (code === 0) resolve();
      else
        reject(
          new Error(`${program} ended with ${code ?? signal}: ${excerpt(complaint.trim(), 200)}`),
        );
    });
  });
}

export class Notices {
  /** Why the last one could not be delivered. */
  failure: string | null = null;
  isSending: boolean = false;

  constructor(
    private readonly host: Pick<DispatchHost, 'home' | 'log'>,
    private readonly records: Records,
  ) {}

  async send(command: readonly string[] | null): Promise<void> {
    if (this.isSending) return;
    this.isSending = true;
    try {
      for (;;) {
        const [next] = this.records.notices.all();
        if (!next) return;
        await this.sendOne(command, ...next);
      }
    } finally {
      this.isSending = false;
    }
  }

  private async sendOne(
    command: readonly string[] | null,
    key: string,
    notice: Notice,
  ): Promise<void> {
    const { home, log } = this.host;
    const about = [notice.board, notice.task_id ?? notice.subject].filter(Boolean).join(' ');
    log.line(`${notice.kind} on ${about}: ${notice.message}`);
    // The command outlives an owner that dies, so from its start the notice counts as sent.
    const delivered = command && deliver(command, notice, home.path);
    this.records.save(this.records.notices.put(key, null));
    this.failure = null;
    await delivered?.catch((error: Error) => {
      this.failure = `notify failed on a ${notice.kind} notice: ${error.message}`;
      log.line(this.failure);
    });
  }
}
