// A board's views: those that its store carries to every clone, and those of this home's settings.
import { isObject } from '../backings/json-text.js';
import type { ViewsSetting } from '../backings/views.js';
import { viewKey } from '../model/notation.js';
import type { Location, Problem } from '../model/problems.js';
import { excerpt } from '../model/text.js';

export interface SavedView extends Location {
  readonly name: string;
  readonly query: string;
  /** Whether the board's store has it, and not only this home. */
  readonly isShared: boolean;
}

export interface SavedViews {
  /** By name. One of this home goes before a shared one. */
  readonly views: ReadonlyMap<string, SavedView>;
  readonly shared: ReadonlySet<string>;
  readonly problems: readonly Problem[];
}

export function readViews(stored: readonly ViewsSetting[], local?: ViewsSetting): SavedViews {
  const views = new Map<string, SavedView>();
  const shared = new Set<string>();
  const problems: Problem[] = [];
  for (const setting of local ? [...stored, local] : stored) {
    const { value, path, line } = setting;
    const isShared = setting !== local;
    const report = (cause: string): void => {
      const message = `${cause}; write it like "views": {"late": "is:overdue"}`;
      problems.push({ code: 'bad_setting', severity: 'warning', message, path, line });
    };
    if (!isObject(value))
      report('"views" is not read, since it does not give a query for each name');
    for (const [written, query] of Object.entries(isObject(value) ? value : {})) {
      const name = viewKey(written);
      if (isShared) shared.add(name);
      if (typeof query === 'string') views.set(name, { name, query, isShared, path, line });
      else report(`view "${excerpt(written)}" is not read, since its query is not text`);
    }
  }
  return { views, shared, problems };
}
