import type { VerbsWith } from '../contract/verbs.js';
import { suggestionsAt } from '../workflow/query/suggest.js';
import { attention } from './attention/attention.js';
import type { Handlers } from './context.js';
import { diff } from './dispatch/diff.js';
import { dispatch, dispatching, drain, why } from './dispatch/dispatching.js';
import { runners } from './dispatch/runners.js';
import { gc, log } from './dispatch/run-files.js';
import { spend } from './dispatch/spend.js';
import { events, watch } from './follow.js';
import { manageBoards } from './home/boards.js';
import { convert } from './home/convert.js';
import { init } from './home/init.js';
import { findings, status, stop, sync } from './home/status.js';
import { listLanes } from './lanes.js';
import { RECEIVING } from './mail/inbox.js';
import { SENDING } from './mail/sending.js';
import { REGISTRY } from './mail/users.js';
import { brief } from './read/brief.js';
import { check } from './read/check.js';
import { graph } from './read/graph.js';
import { showBoard } from './read/lanes.js';
import { list } from './read/list.js';
import { report } from './read/report.js';
import { search } from './read/search.js';
import { runs, show } from './read/show.js';
import { stats } from './read/stats.js';
import { VIEW_HANDLERS } from './views.js';
import { wait } from './wait.js';
import { answer } from './write/answer.js';
import { CLAIMING } from './write/claims.js';
import { create } from './write/create.js';
import { EDITING } from './write/edit.js';
import { MOVING } from './write/moves.js';
import { reorder } from './write/reorder.js';
import { REQUESTING } from './write/requests.js';
import { setField } from './write/set-field.js';
import { restore } from './write/restore.js';
import { undo } from './write/undo.js';
import { update } from './write/update.js';
import { WAITING } from './write/waits.js';

/** Every verb that the owner runs. The compiler asks for each one that the verb table has. */
export const HANDLERS: Required<Omit<Handlers, VerbsWith<{ place: 'caller' }>>> = {
  list,
  show,
  runs,
  context: brief,
  stats,
  graph,
  search,
  board: showBoard,
  lanes: listLanes,
  check,
  ...VIEW_HANDLERS,
  suggest: (view, { query = '', cursor }) => suggestionsAt(view, query, cursor),
  create,
  set: setField,
  update,
  undo,
  restore,
  ...EDITING,
  ...WAITING,
  answer,
  attention,
  ...CLAIMING,
  ...MOVING,
  ...REQUESTING,
  reorder,
  dispatching,
  dispatch,
  why,
  drain,
  attend: async (...given) => (await import('./dispatch/attend.js')).attend(...given),
  log,
  gc,
  diff,
  spend,
  report,
  findings,
  runners,
  events,
  watch,
  wait,
  init,
  boards: manageBoards,
  convert,
  import: async (...given) => (await import('./import/import.js')).importCards(...given),
  export: async (...given) => (await import('./read/export.js')).exportCards(...given),
  forge: async (...given) => (await import('./forge.js')).forge(...given),
  sync,
  status,
  doctor: async (services, caller) => (await import('./doctor/doctor.js')).doctor(services, caller),
  stop,
  ...REGISTRY,
  ...SENDING,
  ...RECEIVING,
};
