// Lists, saves and removes a board's views.
import type { ViewJson } from '../contract/query-verbs.js';
import type { SavedView } from '../held/saved-views.js';
import { WorkflowError, attempt } from '../model/errors.js';
import { viewKey } from '../model/notation.js';
import { type Problem, describeLocation } from '../model/problems.js';
import { onFirstUse } from '../model/remembering.js';
import { excerpt } from '../model/text.js';
import { type CompiledQuery, compileQuery } from '../workflow/query/compile.js';
import { parseQuery } from '../workflow/query/syntax.js';
import { choiceHint } from '../workflow/query/terms.js';
import type { Edit, Handlers, View } from './context.js';
import { topLevel } from './read/stats.js';
import { warnOf } from './where.js';

const namePattern = onFirstUse(() => /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,39}$/u);

function compiled(view: View, { name, query }: Pick<SavedView, 'name' | 'query'>): CompiledQuery {
  return compileQuery(parseQuery(query, name), view);
}

function present(view: View, saved: SavedView): ViewJson {
  const { name, query, isShared: shared, path, line } = saved;
  const found = attempt(() => topLevel(view.cards).filter(compiled(view, saved).selects).length);
  const outcome = 'done' in found ? { count: found.done, error: null } : { count: null, ...found };
  return { name, query, shared, ...outcome, source: { path, line } };
}

/** The views that cannot be read or used. */
export function viewProblems(view: View): Problem[] {
  const { views, problems } = view.board.savedViews();
  const unusable = [...views.values()].flatMap((saved): Problem[] => {
    const outcome = attempt(() => compiled(view, saved));
    if ('done' in outcome) return [];
    const { path, line } = saved;
    return [{ code: 'bad_view', severity: 'warning', message: outcome.error.message, path, line }];
  });
  return [...problems, ...unusable];
}

/** Gives the board with the change, and warns of the other views that it breaks. */
function change(edit: Edit, name: string, query: string | null): View {
  const before = new Set(viewProblems(edit).map(({ message }) => message));
  edit.board.backing.views.stage(name, query);
  edit.draft.remark = `${query === null ? 'Remove' : 'Save'} view ${name}`;
  const after = { ...edit, ...edit.board.stateAt(edit.now) };
  for (const { message } of viewProblems(after)) if (!before.has(message)) edit.warn(message);
  const own = edit.board.savedViews().views.get(name);
  if (own?.isShared === false) {
    edit.warn(`in this home, view:${name} stays what ${describeLocation(own)} says`);
  }
  return after;
}

export const VIEW_HANDLERS = {
  views(view) {
    const { views, problems } = view.board.savedViews();
    for (const problem of problems) view.warn(`${describeLocation(problem)}: ${problem.message}`);
    const byName = [...views.values()].toSorted((a, b) => (a.name < b.name ? -1 : 1));
    return byName.map((saved) => present(view, saved));
  },
  'save-view'(edit, input) {
    const name = viewKey(input.view);
    if (!namePattern().test(name)) {
      const hint = 'Use up to 40 letters, digits, - and _.';
      throw new WorkflowError('usage', `"${excerpt(input.view)}" cannot name a view`, hint);
    }
    const query = input.query.trim();
    const views = new Map(edit.views()).set(name, query);
    warnOf(edit, compiled({ ...edit, views: () => views }, { name, query }).doubts());
    const after = change(edit, name, query);
    return present(after, edit.board.savedViews().views.get(name) as SavedView);
  },
  'remove-view'(edit, input) {
    const name = viewKey(input.view);
    const { views, shared } = edit.board.savedViews();
    const saved = views.get(name);
    if (saved && !shared.has(name)) {
      const message = `view "${excerpt(name)}" is in this home's settings, ${saved.path}`;
      throw new WorkflowError('unwritable', message, 'Remove it there.');
    }
    if (!shared.has(name)) {
      const hint = views.size > 0 ? choiceHint(name, [...views.keys()]) : 'The board has none.';
      throw new WorkflowError('not_found', `there is no view "${excerpt(input.view)}"`, hint);
    }
    change(edit, name, null);
    return { name, query: saved?.query ?? '' };
  },
} satisfies Handlers;
