/** The parts of a card that are read, in the order in which we write them. */
export const GROUP_TITLES = {
  acceptance: 'Acceptance',
  tasks: 'Tasks',
  result: 'Result',
  comments: 'Comments',
} as const;
export type GroupName = keyof typeof GROUP_TITLES;

export const GROUP_NAMES = Object.keys(GROUP_TITLES) as readonly GroupName[];

export function groupNamed(heading: string): GroupName | undefined {
  const usual = GROUP_NAMES.find((group) => GROUP_TITLES[group] === heading);
  if (usual || heading.length > 40) return usual;
  const name = heading.toLowerCase().replaceAll(/[\s*_:]/g, '');
  return name === 'acceptancecriteria' ? 'acceptance' : GROUP_NAMES.find((group) => group === name);
}

/** Under a list item the same parts are items: `- Acceptance`, `- Comments`, `- Result: text`. */
export function readGroupItem(text: string): { name: GroupName; textAt: number } | null {
  const result = /^(?:\*\*)?result(?:\*\*)?:(?:\*\*)?(?:[ \t\u00a0]|$)/i.exec(text);
  if (result) return { name: 'result', textAt: result[0].length };
  const name = groupNamed(text);
  return name === 'acceptance' || name === 'comments' ? { name, textAt: text.length } : null;
}
