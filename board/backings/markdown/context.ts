// What all the cards of a board are read by, beyond their own text.
import type { Lane } from '../../model/lanes.js';
import { type Block, headingOf, settingsIn } from './blocks.js';
import { lackingFrom, without } from './defined-lanes.js';
import { type LaneContext, mappingOf } from './lanes.js';
import { type LeadingId, sharedShapes } from './leading-id.js';
import type { Part } from './part.js';
import { DRAFT } from './read-status.js';
import { type LayoutOptions, overridden } from './settings.js';
import { isObsidian } from './shapes/obsidian.js';

export function authorsIds(documents: readonly (readonly Block[])[]): LeadingId[] {
  const leads: LeadingId[] = [];
  for (const blocks of documents) {
    for (const block of blocks) {
      if (block.isPlainCard) continue;
      const { lead } = headingOf(block);
      if (lead?.shape) leads.push(lead);
    }
  }
  return leads;
}

/** Without their limits and workers, so that a change to those reads no card again. */
function namesOf({ defined = [] }: LayoutOptions): Lane[] {
  return defined.map(({ name, stage }) => ({ name, stage }));
}

/** The settings that hold for a board, and the context of its main document. `blocks` has that one first. */
export function contextFor(
  blocks: readonly (readonly Block[])[],
  options: LayoutOptions,
): { context: LaneContext; settings: LayoutOptions } {
  const [main = []] = blocks;
  const { layout = 'lanes' } = options;
  const given = overridden(settingsIn(main), options);
  const meant = layout === 'lanes' ? [options.former ?? [], options.defined ?? []].flat() : [];
  const defined = lackingFrom(given.lanes, meant);
  const settings = { ...given, lanes: { ...without(given.lanes, defined), ...defined } };
  const shapes = new Set([...sharedShapes(authorsIds(blocks)), ...(settings.ids ?? [])]);
  const mapping = mappingOf(settings);
  const context = { layout, shapes, mapping, defined: namesOf(options), isArchive: false };
  return { context: { ...context, isObsidian: layout === 'lanes' && isObsidian(main) }, settings };
}

/** In a file that says `ready` of some cards, `draft` means that a card is not. */
export function withDrafts(context: LaneContext, parts: readonly Part[]): LaneContext {
  const says = (word: string): boolean => parts.some(({ written }) => written?.readiness === word);
  if (context.mapping.has(DRAFT) || !says(DRAFT) || !says('ready')) return context;
  return { ...context, mapping: new Map([...context.mapping, [DRAFT, 'triage']]) };
}
