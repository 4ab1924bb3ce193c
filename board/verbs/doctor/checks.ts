// What each part of `doctor` is given, and the results that it gives.
import type { BoardConfig } from '../../backings/descriptor.js';
import type { DoctorCheckJson } from '../../contract/doctor-verbs.js';
import type { Settings } from '../../dispatch/settings.js';
import type { Home } from '../../home/paths.js';
import type { Caller, Services } from '../context.js';

/** The longest wait for the remote, the forge or the engine. */
export const NETWORK_MS = 5000;

export const RESTART =
  'If it works in this shell, run `stop`: the owner keeps an older environment.';

export interface RunningOwner {
  readonly services: Services;
  readonly caller: Caller;
}

export interface Setup {
  readonly home: Home;
  readonly cwd: string;
  /** Null in the caller's own process, when there is no home or its owner does not answer. */
  readonly owner: RunningOwner | null;
  /** The boards whose configuration can be read. */
  readonly boards: readonly { readonly slug: string; readonly config: BoardConfig }[];
  /** The ones in use. Null if they are unknown, since they are invalid or the home is not trusted. */
  readonly settings: Settings | null;
}

export type Check = Omit<DoctorCheckJson, 'part' | 'subject'> & { subject?: string };

export function ok(name: string, message: string): Check {
  return { name, state: 'ok', message, fix: null };
}

export function warning(name: string, message: string, fix: string): Check {
  return { name, state: 'warning', message, fix };
}

export function failure(name: string, message: string, fix: string): Check {
  return { name, state: 'failure', message, fix };
}

export function notSetUp(name: string, message: string): Check {
  return { name, state: 'not_set_up', message, fix: null };
}

export function about(subject: string, checks: readonly Check[]): Check[] {
  return checks.map((check) => ({ ...check, subject }));
}

export const UNCHECKED: Check = warning(
  'settings',
  'not checked, since the settings cannot be used',
  'Correct the failure of the home first.',
);
