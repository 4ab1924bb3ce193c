// Judges a round on runners by the workers' journal and the stored document, with none of the
// product's code. All workers append to one file, so its order is the order in which things happened.

/** A line of the journal. */
export interface Entry {
  readonly card: string;
  /** One process, and so one start of a worker. */
  readonly worker: string;
  readonly runner: string;
  readonly step: 'started' | 'alive' | 'commented' | 'completed';
  /** Which of the worker's comments was acknowledged. */
  readonly number?: string;
}

export function entryOf(line: string): Entry {
  const [card, worker, runner, step, number] = line.split(' ');
  return { card, worker, runner, step, number } as Entry;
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
  return journal.flatMap(({ card, worker, step, number }) => {
    const section = sections.get(card) ?? '';
    if (step === 'commented' && !section.includes(`said-${worker}-${number}.`))
      return `lost: the comment ${number} of ${worker} on ${card}`;
    const isDone = section.includes(`result-${worker}.`) && /^status: done$/m.test(section);
    return step === 'completed' && !isDone ? `lost: the result of ${worker} on ${card}` : [];
  });
}

function doubledComments(document: string): string[] {
  const words = document.match(/said-[\d-]+\./g)?.toSorted() ?? [];
  return words.filter((word, at) => word === words[at - 1]).map((word) => `doubled: ${word}`);
}

export function checkCluster(journal: readonly Entry[], document: string): string[] {
  return [
    ...secondWorkers(journal),
    ...lostReports(journal, document),
    ...doubledComments(document),
  ];
}
