// The owner's durable record of each job that it has let a runner begin. With no grant, no worker
// has started, whatever the engine says.
import type { EngineSettings } from '../../dispatch/engine-settings.js';
import type { LocalState } from '../../state/local-state.js';
import { RecordSet } from '../../state/records.js';
import type { Caller, JobResult } from '../messages.js';

/** Stored in local state as JSON, under the attempt's key, so its keys must not change. */
export interface Grant {
  readonly board: string;
  readonly card: string;
  /** The one delivery of one activity that may run the worker. */
  readonly activity: string;
  readonly launch: string;
  readonly runner: string;
  /** As it was when the job was sent, with the lease that the runner keeps to. */
  readonly engine: EngineSettings;
  /** The `keyId` of the key that the runner seals with. */
  readonly keyId: string;
  /** Milliseconds. */
  readonly at: number;
  /** Set once the runner has said how the worker ended. */
  readonly result?: JobResult;
}

export function isGrantedTo(grant: Grant, { activity, launch }: Caller): boolean {
  return grant.activity === activity && grant.launch === launch;
}

export function grantsIn(state: LocalState): RecordSet<Grant> {
  return new RecordSet(state, 'grants');
}

/** Call only once its attempt is gone. An attempt with no grant would be started again. */
export function dropGrant(state: LocalState, key: string): void {
  state.write(() => state.applyAll([grantsIn(state).put(key, null)]));
}
