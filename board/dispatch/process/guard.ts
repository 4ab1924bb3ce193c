import { type ChildProcess, spawn } from 'node:child_process';
import type { Troubles } from './troubles.js';

/** `read` returns when the supervisor's end of the pipe closes, however the supervisor died. */
const SCRIPT = "trap '' HUP INT QUIT TERM USR1 USR2; read _; kill -s KILL 0";

/** A shell in the supervisor's group that kills the group if the supervisor dies. */
export class Guard {
  private shell: ChildProcess;

  constructor(private readonly troubles: Troubles) {
    this.shell = this.post();
  }

  /** Undefined if it could not be started. */
  get pid(): number | undefined {
    return this.shell.pid;
  }

  private post(): ChildProcess {
    return spawn('/bin/sh', ['-c', SCRIPT], { stdio: ['pipe', 'ignore', 'ignore'] })
      .on('error', (error) => this.troubles.add('starting the guard', error))
      .on('exit', (_code, signal) => {
        if (signal === null) return this.troubles.add('guarding', 'the shell left early');
        this.troubles.attempt('replacing the guard', () => (this.shell = this.post()));
      });
  }
}
