// The one place that knows every backing.
import type { Backing } from './backing.js';
import type { BoardConfig } from './config.js';
import { MarkdownBacking } from './markdown/markdown-backing.js';
import { abandonReplacement, finishReplacement, replacementLanded } from './replacement.js';

/** `tag` is particular to one board of one home. */
export function openBacking(config: BoardConfig, tag: string): Backing {
  return new MarkdownBacking(config.document, tag);
}

/** Settles a write that may have been cut short, by its proof alone. */
export const interruptedWrite = {
  landed: replacementLanded,
  finish: finishReplacement,
  abandon: abandonReplacement,
} as const;
