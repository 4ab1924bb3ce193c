// Answers the calls of a runner that has been granted a job. Any other caller changes nothing.
import type { DispatchHost } from '../../dispatch/host.js';
import { copyToLog } from '../../dispatch/process/output.js';
import { LaunchFiles } from '../../dispatch/process/protocol.js';
import type { RecordSet } from '../../state/records.js';
import type { Caller, Calls, End, LogChunk, Verb, Wishes } from '../messages.js';
import { type Grant, dropGrant, grantsIn, isGrantedTo } from './grants.js';
import { noteLateEnding } from './late-ending.js';
import type { RelayedRequests } from './relay.js';
import type { RemoteRun } from './remote-run.js';

export class GrantedCalls {
  private readonly grants: RecordSet<Grant>;

  constructor(
    private readonly host: DispatchHost,
    private readonly runs: ReadonlyMap<string, RemoteRun>,
    private readonly relayed: RelayedRequests,
  ) {
    this.grants = grantsIn(host.state);
  }

  async verb(request: Verb): Promise<Calls['verb']['answer']> {
    // A key that no attempt has gets `stale_run`.
    const key = this.grantOf(request) ? request.key : '';
    const response = await this.relayed.answer(key, request.request);
    return { ...this.wishesFor(request), response };
  }

  log(chunk: LogChunk): Wishes {
    if (this.grantOf(chunk))
      copyToLog(this.logOf(chunk), chunk.at, Buffer.from(chunk.bytes, 'base64'));
    return this.wishesFor(chunk);
  }

  async end(request: End): Promise<null> {
    const { key, end, work } = request;
    const { records } = this.host.workers;
    const [grant, run] = [this.grantOf(request), this.runs.get(key)];
    if (!grant) {
      if (run && !run.grant && run.activity === request.activity) run.endUnbegun(end);
    } else if (records.attempts.get(key) && !(run?.isOver && run.isLost)) {
      records.save(this.grants.put(key, { ...grant, result: { end, work } }));
      if (run) run.isLost = false;
      run?.end(end, work);
    } else if (!grant.result) {
      await noteLateEnding(this.host, grant, request, this.logOf(request));
      // The attempt may have yet to be concluded, and then a later owner must still find it begun.
      if (records.attempts.get(key))
        records.save(this.grants.put(key, { ...grant, result: { end, work } }));
      else dropGrant(this.host.state, key);
    }
    return null;
  }

  /** Undefined unless the caller is the one that the job was granted to. */
  private grantOf(caller: Caller): Grant | undefined {
    const grant = this.runs.get(caller.key)?.grant ?? this.grants.get(caller.key);
    return grant && isGrantedTo(grant, caller) ? grant : undefined;
  }

  private wishesFor(caller: Caller): Wishes {
    const run = this.runs.get(caller.key);
    const isKnown = this.grantOf(caller) && this.host.workers.records.attempts.get(caller.key);
    const stop = !isKnown || Boolean(run?.isStopped || run?.isOver);
    return { stop, heartbeats: run?.heartbeats ?? 0 };
  }

  private logOf({ key }: Caller): string {
    return new LaunchFiles(this.host.home, key).logs;
  }
}
