// Decides which headings are cards. Any other heading that is no lane is a group.
import { grouped } from '../../../model/grouped.js';
import { statusNamedBy } from '../../../model/status-names.js';
import { laneKey } from '../../../model/lanes.js';
import { type Block, headingOf, linesOf, textOf } from '../blocks.js';
import { decodeInline } from '../escape.js';
import type { Shapes } from '../leading-id.js';
import { stepOf } from '../shapes/steps.js';
import { groupNamed, readFieldLine } from '../syntax.js';
import { isProseName, readsAsTask } from './names.js';
import {
  type Section,
  countIn,
  hasId,
  holdsLooseBox,
  holdsWritten,
  isWritten,
  nameOf,
  within,
} from './sections.js';

/** Keeps a heading or a bullet a group when its last card has moved away. */
export const GROUP_MARK: RegExp = /(?:<!--|%%) group (?:-->|%%)/;

export function groupNameIn(text: string): string {
  return decodeInline(text)
    .replace(GROUP_MARK, '')
    .replace(/^[*_\s]+/, '')
    .replace(/(?<![*_:\s])[*_:\s]+$/, '');
}

export interface Outlined {
  readonly blocks: readonly Block[];
  readonly shapes: Shapes;
}

/** A heading with a list of tasks under it, with nothing, or with a description. */
function contentOf(blocks: readonly Block[], section: Section): 'list' | 'nothing' | 'description' {
  const { heading, lists, children, tables, start } = section;
  const [list, another] = lists;
  const hasText = linesOf(heading ? [heading] : [])
    .slice(1)
    .some((line) => /[\p{L}\p{N}]/u.test(line));
  if (!list && !hasText && children.length + tables.length === 0) return 'nothing';
  if (!list)
    return hasText || children.some((child) => contentOf(blocks, child) === 'description')
      ? 'description'
      : 'list';
  const items = blocks.slice(list.start, list.end).filter(({ isInner }) => !isInner);
  const fields = items.filter((item) => readFieldLine(headingOf(item).text) !== null);
  const isBare =
    !another && !hasText && list.start === start + 1 && blocks[list.end]?.kind !== 'prose';
  return isBare && 2 * fields.length <= items.length ? 'list' : 'description';
}

function isMostly<T>(all: readonly T[], test: (each: T) => boolean): boolean {
  return 2 * all.filter(test).length > all.length;
}

function holdsCards(section: Section, { shapes }: Outlined): boolean {
  const isInside = (child: Section): boolean => child !== section && hasId(child, shapes);
  return countIn(section, 'written') > 0 || within(section).some(isInside);
}

function isMarkedGroup({ heading }: Section): boolean {
  return heading !== null && GROUP_MARK.test(textOf([heading]));
}

export function isWrittenHeading({ heading }: Section): boolean {
  return heading !== null && isWritten(heading);
}

/** The headings in lanes that have nothing under them, and the name of a group in another lane. */
export function emptyNamesakes(
  lanes: readonly Section[],
  { blocks, shapes }: Outlined,
): Set<Section> {
  const all = lanes.flatMap(({ children }) => children);
  const isEmpty = (each: Section): boolean => each.lists.length + each.children.length === 0;
  const groups = all.filter(
    (each) =>
      !isEmpty(each) &&
      !hasId(each, shapes) &&
      !isWrittenHeading(each) &&
      contentOf(blocks, each) === 'list' &&
      countIn(each, 'boxes') > 0,
  );
  const names = new Set(groups.map((each) => laneKey(nameOf(each))));
  const isNamesake = (each: Section): boolean =>
    names.has(laneKey(nameOf(each))) &&
    !isWrittenHeading(each) &&
    contentOf(blocks, each) === 'nothing';
  return new Set(names.size === 0 ? [] : all.filter(isNamesake));
}

/** The sub-headings of a lane that are cards. With `takesLists`, so are those with only a list under them. */
export function cardsInLane(lane: Section, outlined: Outlined, takesLists: boolean): Section[] {
  const { blocks, shapes } = outlined;
  const cards: Section[] = [];
  const bare: Section[] = [];
  let hasGroups = false;
  const visit = (section: Section, isInGroup: boolean): void => {
    if (isWrittenHeading(section)) return void cards.push(section);
    const isNamed = hasId(section, shapes);
    const isStep =
      isNamed ||
      stepOf(nameOf(section))?.kind === 'task' ||
      stepOf(nameOf(section))?.kind === 'number';
    const holdsBoxes = holdsLooseBox(blocks, section, isNamed);
    const content = isStep ? 'description' : contentOf(blocks, section);
    const isList = content === 'list' && !takesLists && countIn(section, 'boxes') === 0;
    const isGroup =
      holdsBoxes ||
      isList ||
      isMarkedGroup(section) ||
      (!isNamed && holdsCards(section, outlined)) ||
      holdsWritten(section, (each) => hasId(each, shapes));
    if (!isGroup && (isNamed || !isInGroup))
      return void (content === 'nothing' ? bare : cards).push(section);
    hasGroups = true;
    for (const child of section.children) visit(child, true);
  };
  for (const child of lane.children) visit(child, false);
  // Beside groups, a heading with nothing under it is an empty group.
  return hasGroups ? cards : cards.concat(bare);
}

/** Whether most of these sub-headings are cards by their words, or by what stands under them. */
export function describesCards(sections: readonly Section[], { blocks }: Outlined): boolean {
  const unticked = sections.filter(
    (each) => isWrittenHeading(each) || countIn(each, 'boxes') === 0,
  );
  return isMostly(
    unticked,
    (each) =>
      isWrittenHeading(each) ||
      contentOf(blocks, each) === 'description' ||
      readsAsTask(nameOf(each)),
  );
}

/** The headings that an id of the author's makes cards, unless they hold other cards. */
export function idHeadingsIn(sections: readonly Section[], outlined: Outlined): Section[] {
  const isNamed = (each: Section): boolean => hasId(each, outlined.shapes);
  const isCard = (each: Section): boolean =>
    isNamed(each) && !holdsWritten(each, isNamed) && !isMarkedGroup(each);
  return sections.filter((each) => !isWrittenHeading(each) && isCard(each));
}

/** Cards that are written to one pattern repeat their sub-headings. */
function sharesTemplate(series: readonly Section[]): boolean {
  const names = series.map(({ children }) => children.map(nameOf).join());
  return isMostly(names, (each) => each !== '' && each === names[0]);
}

function isSeriesOfCards(series: readonly Section[], outlined: Outlined): boolean {
  if (series.some(isWrittenHeading)) return true;
  if (series.length < 2) return false;
  const kind = series[0] && stepOf(nameOf(series[0]))?.kind;
  if (kind === 'task') return true;
  const hasSteps = ({ children }: Section): boolean =>
    children.some((child) => stepOf(nameOf(child)));
  if (series.some(hasSteps)) return false;
  if (kind === 'phase')
    return sharesTemplate(series) || !isMostly(series, (each) => countIn(each, 'plain') > 0);
  // The numbered chapters of a document are no tasks.
  return !series.some((each) => isProseName(nameOf(each))) && describesCards(series, outlined);
}

/** The numbered headings that are cards. One series may run on under several groups. */
export function stepsIn(
  sections: readonly Section[],
  outlined: Outlined,
  takesAny: boolean,
): Section[] {
  const numbered = sections.filter((each) => stepOf(nameOf(each)) && !isMarkedGroup(each));
  const keyOf = (each: Section): string => `${each.heading?.level} ${stepOf(nameOf(each))?.series}`;
  const holdsBoxes = (each: Section): boolean =>
    !isWrittenHeading(each) && holdsLooseBox(outlined.blocks, each, true);
  return [...grouped(numbered, keyOf).values()]
    .filter((series) => !series.some(holdsBoxes) && (takesAny || isSeriesOfCards(series, outlined)))
    .flat();
}

/** The headings under a title such as `# TODO`, if they read as cards with no lists of tasks. */
export function underTodoTitle(title: Section | undefined, outlined: Outlined): Section[] {
  const stage = title && statusNamedBy(nameOf(title))?.stage;
  const headings = title?.children.filter((each) => !isProseName(nameOf(each))) ?? [];
  const isCardLike = (each: Section): boolean =>
    isWrittenHeading(each) || countIn(each, 'plain') === 0;
  const hasBoxes = headings.some(
    (each) => !isWrittenHeading(each) && holdsLooseBox(outlined.blocks, each, false),
  );
  const reads =
    (stage === 'todo' || stage === 'triage') && !hasBoxes && isMostly(headings, isCardLike);
  return reads && describesCards(headings, outlined)
    ? headings.filter((each) => !holdsCards(each, outlined))
    : [];
}

/** For `--cards headings` in a file with no ids or steps: the level that has the most headings. */
export function atCommonestLevel(sections: readonly Section[]): Section[] {
  const candidates = sections.filter(
    (each) => each.heading && !groupNamed(nameOf(each)) && !isMarkedGroup(each),
  );
  const levels = [...grouped(candidates, ({ heading }) => heading?.level).values()];
  const distinct = (level: readonly Section[]): number => new Set(level.map(nameOf)).size;
  return levels.toSorted((a, b) => distinct(b) - distinct(a))[0] ?? [];
}
