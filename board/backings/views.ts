// A board's saved queries: the `views` of its settings, which every store carries in its own way.
import { viewKey } from '../model/notation.js';
import type { Location } from '../model/problems.js';
import { type JsonObject, isObject } from './json-text.js';

/** The value of one `views` key, as it was written. */
export interface ViewsSetting extends Location {
  readonly value: unknown;
}

export interface StoredViews {
  /** Of two that have the same name, the later one counts. */
  settings(): readonly ViewsSetting[];
  /** As `Store.stage`, in a write that changes no card. Null removes the view. */
  stage(name: string, query: string | null): void;
}

export function hasView({ views }: JsonObject, name: string): boolean {
  return isObject(views) && Object.keys(views).some((each) => viewKey(each) === viewKey(name));
}

/** The settings with this view set, or removed for null. They lose `views` with their last one. */
export function withView(settings: JsonObject, name: string, query: string | null): JsonObject {
  const { views, ...others } = settings;
  const entries = Object.entries(isObject(views) ? views : {});
  const isOther = ([each]: readonly [string, unknown]): boolean => viewKey(each) !== viewKey(name);
  const at = entries.findIndex((entry) => !isOther(entry));
  const kept = entries.filter(isOther);
  if (query !== null) kept.splice(at < 0 ? kept.length : at, 0, [name, query]);
  return kept.length > 0 ? { ...settings, views: Object.fromEntries(kept) } : others;
}
