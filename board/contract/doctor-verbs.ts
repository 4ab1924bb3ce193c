// The verb that checks a home's set-up, and its answer.
import type { ErrorJson } from '../model/errors.js';
import { counted } from '../model/text.js';
import { answerOf, eitherVerb } from './verb-spec.js';

export interface DoctorCheckJson {
  part: 'git' | 'remote' | 'home' | 'workers' | 'forge' | 'engine';
  /** What was checked, as a fixed word such as `identity`. */
  name: string;
  /** The board, worker, pool or remote branch, where a check is made for each of several. */
  subject: string | null;
  state: 'ok' | 'warning' | 'failure' | 'not_set_up';
  message: string;
  /** What to do. Every warning and failure has this. */
  fix: string | null;
}

export interface DoctorJson {
  checks: DoctorCheckJson[];
}

function failuresAmong({ checks }: DoctorJson): ErrorJson[] {
  const { length } = checks.filter(({ state }) => state === 'failure');
  const message = `${counted(length, 'check')} failed`;
  const hint = 'Do what each one says, and run `doctor` again.';
  return length > 0 ? [{ code: 'config_invalid', message, hint }] : [];
}

export const DOCTOR_VERBS = {
  doctor: eitherVerb(
    {
      summary: 'Check git, the remote, the home, the workers, the forge and the engine',
      details:
        "It says what to do about each warning and failure, and exits 1 if any check fails. It changes nothing, and runs no command of yours but the forge's `token`. As `check` does, it starts the owner.",
      example: 'doctor',
      servedBy: [],
      answer: answerOf(failuresAmong),
      isReadOnly: true,
      startsInCaller: true,
    },
    {},
  ),
};
