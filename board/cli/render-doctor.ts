import type { DoctorCheckJson, DoctorJson } from '../contract/doctor-verbs.js';
import type { Cell, Style } from './style.js';

const STATES: Readonly<Record<DoctorCheckJson['state'], Cell>> = {
  ok: ['ok', 'green'],
  warning: ['warning', 'yellow'],
  failure: ['FAILED', 'red'],
  not_set_up: ['not set up', 'dim'],
};

export function renderDoctor({ checks }: DoctorJson, style: Style): string[] {
  const rows = checks.flatMap(({ part, state, message, fix }, at): Cell[][] => [
    [part === checks[at - 1]?.part ? '' : part, STATES[state], message],
    ...(fix === null ? [] : [['', '', fix]]),
  ]);
  return style.table(rows);
}
