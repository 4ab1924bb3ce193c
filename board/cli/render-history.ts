import type { EventFrame, Frame, HISTORY_VERBS, ReversalJson } from '../contract/history-verbs.js';
import { inert, inertLine } from '../contract/printing.js';
import { counted, excerpt } from '../model/text.js';
import { statusWord } from './render-cards.js';
import { type Renderers, type Style, localTime } from './style.js';

/** Removed text is shown in full, since this may be the last chance to copy it. */
function renderReversal({ id, title, changes }: ReversalJson, style: Style): string[] {
  const side = (mark: '-' | '+', field: string, text: string | null): string[] => {
    if (text === null) return [];
    const shown = inert(mark === '-' ? text : excerpt(text, 200)).replaceAll('\n', '\n      ');
    return [style.paint(mark === '-' ? 'red' : 'green', `  ${mark} ${inertLine(field)}: ${shown}`)];
  };
  return [
    inertLine(`${id}  ${title}`),
    ...changes.flatMap(({ field, from, to }) => [
      ...side('-', field, from),
      ...side('+', field, to),
    ]),
  ];
}

function eventLine({ at, id, kind, actor, data: { card } }: EventFrame, style: Style): string {
  const instant = Date.parse(at) / 1000;
  const time = `[${localTime(instant)}:${String(instant % 60).padStart(2, '0')}]`;
  const about = 'removed' in card ? '' : ` (${statusWord(card)}): ${card.title}`;
  const by = actor === null ? '' : ` by ${actor}`;
  return `${style.paint('dim', time)} ${inertLine(`${id} ${kind}${by}${about}`)}`;
}

function renderWatch(frames: readonly Frame[], style: Style): string[] {
  return frames.flatMap((frame) => {
    if (frame.type === 'resync_required') return [`Some changes were missed: ${frame.reason}`];
    return frame.type === 'event' ? [eventLine(frame, style)] : [];
  });
}

export const HISTORY_RENDERERS: Renderers<keyof typeof HISTORY_VERBS> = {
  undo: ({ summary, cards, write }, style) => [
    inertLine(
      `${write === undefined ? 'Took back' : `Would take back write ${write}`}: ${summary}`,
    ),
    ...cards.flatMap((c) => renderReversal(c, style)),
  ],
  restore: ({ dismissed, cards, file, save }, style) => {
    if (cards.length === 0 && file === null) return ['There is nothing to restore'];
    const count =
      cards.length > 0 ? counted(cards.length, 'card') : inertLine(`the text of ${file}`);
    const done = dismissed ? 'Dropped these changes to' : 'Restored';
    const planned = dismissed ? 'Would drop these changes to' : 'Would restore';
    return [
      save ? `${planned} ${count} (save ${save.id})` : `${done} ${count}`,
      ...cards.flatMap((card) => renderReversal(card, style)),
    ];
  },
  watch: renderWatch,
  events: renderWatch,
};
