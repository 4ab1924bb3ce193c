// Headings that are numbered in a series, such as `Step 1: Dig the hole` and `Step 2: Set the post`.
import { onFirstUse } from '../../../model/remembering.js';
import { lettersOf } from '../../../model/vocabulary.js';

/** A `task` is one by its own word. A `phase` is more often a group, and a bare `number` can be either. */
export type StepKind = 'task' | 'phase' | 'number';

export interface Step {
  readonly kind: StepKind;
  /** What all the headings of one series have in common. */
  readonly series: string;
}

function words(list: string): ReadonlySet<string> {
  return new Set(list.split(', ').map(lettersOf));
}

const taskWords = onFirstUse(() =>
  words(
    'step, task, todo, ticket, issue, bug, story, feature, item, fix, paso, passo, tarea, tarefa, étape, tâche, ' +
      'schritt, aufgabe, шаг, задача, 步骤, 任务, タスク, ステップ',
  ),
);
const phaseWords = onFirstUse(() =>
  words(
    'phase, stage, milestone, sprint, iteration, week, day, part, epic, fase, etapa, этап, фаза, 阶段, フェーズ',
  ),
);
const numberedPattern = onFirstUse(
  () =>
    /^[^\p{L}\p{N}]{0,12}(\p{L}{1,16})?([ #-]{0,2})\d{1,6}(?:\.\d{1,3}){0,3}[a-z]?(?:[.):\]]|\s|$)/u,
);

export function stepOf(heading: string): Step | null {
  const [whole, word, joint] = numberedPattern().exec(heading) ?? [];
  if (whole === undefined) return null;
  if (word === undefined)
    return /\d{4}|\d\.\d+\.\d+\s/.test(whole) ? null : { kind: 'number', series: '' };
  const series = lettersOf(word);
  if (phaseWords().has(series)) return { kind: 'phase', series };
  // An id in brackets or bold, such as `[APP-12]`, numbers a task too.
  return taskWords().has(series) || joint === '-' ? { kind: 'task', series } : null;
}
