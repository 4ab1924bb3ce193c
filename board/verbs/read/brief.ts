// The brief: all that someone who has never seen the board needs in order to do one card.
import type { Parsed, Results } from '../../contract/verbs.js';
import { POSTMASTER } from '../../mail/waiting-cards.js';
import { type Card, isOpen } from '../../model/card.js';
import { isoTime } from '../../model/dates.js';
import { blockersOf } from '../../model/graph.js';
import { UNREAD, cardMailbox } from '../../model/mail.js';
import { FORGE_ACTOR } from '../../model/issue-link.js';
import { isSameName } from '../../model/notation.js';
import { questionsOf } from '../../model/questions.js';
import { shellWord } from '../../model/text.js';
import { statusOf } from '../../workflow/readiness.js';
import { stepAfter, stepBefore, stepOf } from '../../workflow/steps.js';
import type { View } from '../context.js';
import { findCard, findMessage } from '../find.js';
import { workspaceOf } from '../present.js';

const MOST_MESSAGES = 50;

function section(heading: string, entries: readonly (string | null)[]): string {
  const text = entries.filter(Boolean).join('\n');
  return text && `## ${heading}\n\n${text}`;
}

function item(lead: string, text: string | null): string {
  return text ? `- ${lead}: ${text.replaceAll(/\n(?=.)/g, '\n  ')}` : `- ${lead}`;
}

function facts(view: View, card: Card): string {
  const known = {
    Status: statusOf(card, view.cards, view.now),
    Assignee: card.assignee,
    Paused: card.paused?.reason,
    Labels: card.labels.join(', '),
    Due: card.due,
    Workspace: card.workspace,
    Branch: card.branch,
    PR: card.pr,
  };
  return [...Object.entries(known), ...Object.entries(card.fields)]
    .flatMap(([key, value]) => (value ? [item(key, value)] : []))
    .join('\n');
}

function unreadMail(view: View, card: Card): string[] {
  const mailbox = cardMailbox({ board: view.board.slug, card: card.id });
  const unread = view.state.deliveries.in([mailbox], UNREAD, MOST_MESSAGES + 1);
  const items = unread.slice(0, MOST_MESSAGES).map(({ message }) => {
    const { id, sender, kind, replyTo, subject, body } = findMessage(view, message);
    const purpose = { message: '', request: ', needs a reply', reply: `, in reply to ${replyTo}` };
    return item(`${id} from ${sender}${purpose[kind]}`, subject ? `${subject}\n${body}` : body);
  });
  if (items.length === 0) return [];
  const more = unread.length > items.length ? ' `supercode message inbox` has the rest.' : '';
  const step = 'Run `supercode message ack ID` or `supercode message reply ID "…"` for each.';
  return [...items, `\n${step}${more}`];
}

/** The card's author is the likeliest to know. */
function howToAsk({ state, board }: View, card: Card): string {
  const author = card.times.createdBy ?? state.times.of(board.slug, card.id).createdBy;
  const canBeAsked =
    author && ![POSTMASTER, FORGE_ACTOR].includes(author) && !isSameName(card.assignee, author);
  const send = `supercode message send ${canBeAsked ? shellWord(author) : 'NAME'} "…" --needs-reply`;
  const wait = `supercode workflow block ${shellWord(card.id)} --waiting-on ID`;
  return `\`${send}\` prints an ID. Then run \`${wait}\` and exit; the card runs again with the reply`;
}

function howToReport(view: View, card: Card): string[] {
  const command = (verb: string, rest: string): string =>
    `\`supercode workflow ${verb} ${shellWord(card.id)} ${rest}\``;
  const hasOpenSubtasks = view.cards.subtasksOf(card).some(isOpen);
  const subtaskStep = '`supercode workflow complete SUBTASK_ID`. The card needs all of them';
  const branch = workspaceOf(view, card)?.branch;
  const commitStep = `commit your work on ${branch}, in this worktree. Only commits are passed on`;
  const step = stepOf(view, card);
  const next = stepAfter(view.workflow, step);
  const goesBack = card.status === 'review' || stepBefore(view.workflow, step) !== undefined;
  return [
    step?.worker ? item('Your part', `the work of the lane ${step.name}`) : '',
    branch ? item('First', commitStep) : '',
    branch && card.status === 'review' ? item('To see the work', command('diff', '[--stat]')) : '',
    hasOpenSubtasks ? item('A subtask is done', subtaskStep) : '',
    card.acceptance.length > 0 ? item('An acceptance item is met', command('tick', 'N')) : '',
    item('Something to note', command('comment', '"…"')),
    item('What it cost, if you know', '`supercode workflow spend AMOUNT --tokens N`'),
    item(
      next ? `Done, and on to ${next.name}` : 'Done',
      command('complete', '--result "what came of it"'),
    ),
    next ? '' : item('Ready for review', command('request-review', '--summary "what was done"')),
    view.workflow.rules.length > 0
      ? item('A rule refuses a move', command('request-state', '--state STATE --reason "…"'))
      : '',
    goesBack ? item('It needs changes', command('request-changes', '"…"')) : '',
    item('A question for someone', howToAsk(view, card)),
    item(
      'Stuck',
      `${command('block', '"what you need"')}, and exit; it runs again with the answer`,
    ),
    questionsOf(card).length > 0
      ? item('You can answer its question', command('answer', '"…"'))
      : '',
  ];
}

export function brief(view: View, { id }: Parsed<'context'>): Results['context'] {
  const { cards, board } = view;
  const card = findCard(view, id);
  const [head] = cards.familyOf(card);
  const blockers = blockersOf(card, cards);
  const attempts = board.history.runsOf(card.id).filter((run) => run.endedAt !== null);
  const box = (done: boolean): string => (done ? '[x]' : '[ ]');
  const parts = [
    `# ${card.id}: ${card.title}`,
    facts(view, card),
    card.body,
    head === card ? '' : section(`Part of ${head.id}: ${head.title}`, [head.body || '(no body)']),
    section(
      'Acceptance',
      card.acceptance.map(({ text, done }, at) => `${at + 1}. ${box(done)} ${text}`),
    ),
    section(
      'Subtasks',
      cards.subtasksOf(card).map((s) => item(`${s.id} (${s.status}) ${s.title}`, s.body)),
    ),
    section(
      'What came before',
      blockers.map((b) => item(`${b.id} (${b.status}) ${b.title}`, b.result)),
    ),
    section('Result so far', [card.result]),
    section(
      'Earlier attempts',
      attempts.map((r) => item(`${isoTime(r.startedAt)} ${r.actor}, ${r.outcome}`, r.summary)),
    ),
    section(
      'Comments',
      card.comments.map(({ author, body }) => item(author ?? 'unsigned', body)),
    ),
    section('Unread mail', unreadMail(view, card)),
    section('How to report', howToReport(view, card)),
  ];
  return { id: card.id, context: `${parts.filter(Boolean).join('\n\n')}\n` };
}
