// What the dispatcher has to add to the findings.
import type { Card } from '../model/card.js';
import { describeProblem } from '../model/problems.js';
import { IDLE_QUEUE, queueOf } from '../model/schedule.js';
import type { Wait } from '../model/waits.js';
import { isRoutedTo, workerFinder, workerNameFor } from './candidates.js';
import type { Dispatcher } from './dispatcher.js';
import { type Settings, machineOf, workerNamed } from './settings.js';
import { isFailingEverywhere } from './verdict.js';

/** Tells the ready cards that a worker here should start. Filler is meant to wait. */
export function dispatchableBy(settings: Settings): (card: Card) => boolean {
  const [findWorker, machine] = [workerFinder(settings), machineOf(settings)];
  return (card) =>
    findWorker(workerNameFor(card, 'implement', settings)) !== undefined &&
    isRoutedTo(machine, card) &&
    queueOf(card) !== IDLE_QUEUE;
}

export function waitsOf({ records, settings, settingsProblem: problem }: Dispatcher): Wait[] {
  const failing = [...records.workers.all()].filter(
    ([name, record]) => isFailingEverywhere(record) && workerNamed(settings, name),
  );
  const waits = failing.map(([name, { backoff }]): Wait => {
    const message = `worker ${name} is backing off: ${backoff?.cause}; check its command and its login`;
    return { kind: 'worker_failing', subject: name, message };
  });
  if (!problem) return waits;
  const message = describeProblem(problem);
  return [...waits, { kind: 'config_invalid', subject: problem.path, message }];
}
