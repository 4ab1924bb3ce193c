// Tells lists of tasks from lists that only explain something.
import { statusNamedBy } from '../../../model/status-names.js';
import { stageOf } from '../../../model/vocabulary.js';
import { type Block, headingOf, textOf } from '../blocks.js';
import { stepOf } from '../shapes/steps.js';
import { asksForWork, isLegendName, isProseName, isReadmeName } from './names.js';
import { type List, type Section, isWritten, labelOf, nameOf } from './sections.js';

const LONGEST_LEGEND = 10;

export function outerItems(blocks: readonly Block[], { start, end }: List): Block[] {
  return blocks.slice(start, end).filter(({ isInner }) => !isInner);
}

/** A bullet such as `- Done` names the status of the items under it, and is no task. */
export function isLaneBullet(item: Block): boolean {
  const { bare } = headingOf(item);
  return (
    item.lineCount > 1 &&
    bare.length < 30 &&
    statusNamedBy(bare)?.weight === 'sure' &&
    /[-*+] (?<=\n\s+..)/.test(textOf([item]))
  );
}

/** Its boxes are samples, each with the status that it stands for. */
export function isLegend(blocks: readonly Block[], list: List, section: Section): boolean {
  if (list.written > 0 || list.end - list.start > LONGEST_LEGEND) return false;
  if (isLegendName(nameOf(section)) || isLegendName(labelOf(blocks, list))) return true;
  const items = outerItems(blocks, list);
  return (
    items.length > 1 &&
    list.boxes > 1 &&
    list.openBoxes < list.boxes &&
    items.every((item) => stageOf(headingOf(item).text))
  );
}

function holdsTheTasks(section: Section): boolean {
  return /^\W*(?:to[- ]?dos?|roadmap)\b/i.test(nameOf(section));
}

function isInReadme(section: Section, title: Section | undefined): boolean {
  if (!isReadmeName(nameOf(section)) || (title && holdsTheTasks(title))) return false;
  return section.parent?.children.some(holdsTheTasks) ?? false;
}

/** Whether the name of its section, of one around that, or of its own label says that it holds no tasks. */
export function isGuidance(
  blocks: readonly Block[],
  list: List,
  section: Section,
  title: Section | undefined,
): boolean {
  const label = labelOf(blocks, list);
  if (statusNamedBy(label)) return false;
  for (let each: Section | null = section; each && each !== title; each = each.parent) {
    if (statusNamedBy(nameOf(each)) || stepOf(nameOf(each))?.kind === 'phase') break;
    if (isProseName(nameOf(each)) || isInReadme(each, title)) return true;
  }
  return isProseName(label);
}

/** Whether the plain items of a list that was not read should be reported. */
export function looksLikeTasks(blocks: readonly Block[], list: List, section: Section): boolean {
  const plain = outerItems(blocks, list)
    .map(headingOf)
    .filter(({ hasBox }) => !hasBox);
  const isUnderStatus =
    section.lists.length === 1 && statusNamedBy(nameOf(section))?.weight !== undefined;
  const tasks = plain.filter(({ marked, bare }) => marked !== undefined || asksForWork(bare));
  return (
    list.boxes > 0 ||
    (isUnderStatus && section.parent?.heading !== null) ||
    2 * tasks.length >= plain.length
  );
}

/**
 * The numbered items whose numbers run on from one heading to the next. Nobody numbers notes that
 * way, so they are the file's tasks. Empty if there are none. `hasGaps` once cards have left.
 */
export function runningNumbers(
  blocks: readonly Block[],
  sections: readonly Section[],
  hasGaps: boolean,
): Block[] {
  const runs: { items: Block[]; under: Set<Section>; next: number }[] = [];
  for (const section of sections) {
    for (const item of section.lists.flatMap((list) => outerItems(blocks, list))) {
      const { number } = headingOf(item);
      if (number === null) continue;
      // A verb has written this item's id, and may have put it anywhere among the others.
      if (hasGaps && isWritten(item) && runs.length > 0) {
        runs.at(-1)?.under.add(section);
        continue;
      }
      const skipped = number - (runs.at(-1)?.next ?? Infinity);
      if (skipped < 0 || (skipped > 0 && !hasGaps))
        runs.push({ items: [], under: new Set(), next: number });
      const run = runs.at(-1);
      run?.items.push(item);
      run?.under.add(section);
      if (run) run.next = hasGaps && isWritten(item) ? 0 : number + 1;
    }
  }
  return runs.filter(({ under }) => under.size > 1).flatMap(({ items }) => items);
}
