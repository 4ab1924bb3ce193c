// Judges a round on runners by the workers' journal and the stored document, with none of the
// product's code. All workers append to one file, so its order is the order in which things happened.

/** A line of the journal. */
export interface Entry {
  readonly card: string;
  /** One process, and so one start of a worker. */
  readonly worker: string;
  readonly runner: string;
  readonly step: 'started' | 'alive' | 'commented' | 'completed';
}

export function entryOf(line: string): Entry {
  const [card, worker, runner, step] = line.split(' ');
  return { card, worker, runner, step } as Entry;
}

function secondWorkers(journal: readonly Entry[]): string[] {
  const latest = new Map<string, string>();
  const completed = new Set<string>();
  const found = new Set<string>();
  for (const { card, worker, step } of journal) {
    if (step === 'started') latest.set(card, worker);
    if (step === 'started' && completed.has(card))
      found.add(`run again: ${worker} started on ${card} after it was completed`);
    if (step === 'completed') completed.add(card);
    if (latest.get(card) !== worker)
      found.add(`two workers: ${worker} was alive on ${card} after ${latest.get(card)} started`);
  }
  return [...found];
}

function lostReports(journal: readonly Entry[], document: string): string[] {
  const sections = new Map(document.split(/^## /m).map((text) => [text.split(' ')[0], text]));
  return journal.flatMap(({ card, worker, step }) => {
    const section = sections.get(card) ?? '';
    const times = (word: string) => section.split(`${word}-${worker}.`).length - 1;
    if (step === 'started' && times('comment') > 1) return `doubled: the comment of ${worker}`;
    if (step === 'commented' && times('comment') === 0) return `lost: the comment of ${worker}`;
    if (step === 'completed' && (times('result') === 0 || !/^status: done$/m.test(section)))
      return `lost: the result of ${worker} on ${card}`;
    return [];
  });
}

export function checkCluster(journal: readonly Entry[], document: string): string[] {
  return [...secondWorkers(journal), ...lostReports(journal, document)];
}
