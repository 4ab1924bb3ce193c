// Makes an issue of a card.
import type { HeldBoard } from '../../held/held-board.js';
import type { Card } from '../../model/card.js';
import { change } from '../../model/change.js';
import { WorkflowError } from '../../model/errors.js';
import { issueAddress, issueLine, issueNumberOf, withIssueLine } from '../../model/issue-link.js';
import { distinctLabels } from '../../model/notation.js';
import { excerpt } from '../../model/text.js';
import { requireOpen } from '../../workflow/card-states.js';
import type { Issue } from '../forge.js';
import { hasLaterMarker } from '../markers.js';
import type { Session } from '../part.js';
import { pushedBody, pushedFrom } from './posts.js';
import { revisionOfText, textOf } from './text.js';

/** GitHub takes 256 characters, and Gitea 255. */
const LONGEST_TITLE = 255;

export interface Pushed {
  readonly number: number;
  readonly url: string;
  readonly isNew: boolean;
}

function requirePushable(card: Card): void {
  const address = issueLine(card, 'issue');
  if (address !== null) {
    const message = `${card.id} has an Issue line already: ${excerpt(address, 200)}`;
    throw new WorkflowError('wrong_status', message, 'Remove that line to make another issue.');
  }
  if (card.subtaskOf !== null) {
    const message = `${card.id} is a subtask, and cannot have an issue of its own`;
    throw new WorkflowError('wrong_status', message, `Push ${card.subtaskOf} instead.`);
  }
  requireOpen(card);
}

/** The issue of a push that was cut short. Anyone can type a marker, so only a writer's counts. */
async function earlierPush(
  { forge, settings }: Session,
  { slug, cards }: HeldBoard,
  id: string,
): Promise<Issue | undefined> {
  const open = await forge.issues({ state: 'open', label: settings.issues?.label });
  for (const issue of open) {
    const from = pushedFrom(issue.body);
    if (from?.board === slug && from.id === id && (await forge.canWrite(issue.author)))
      return issue;
  }
  for (const { number, author } of open.filter(({ body }) => hasLaterMarker(body))) {
    const hasCard = cards.all().some((card) => issueNumberOf(card, settings) === number);
    if (hasCard || !(await forge.canWrite(author))) continue;
    const message = `a later version of supercode made issue #${number}, which may be that of ${id}`;
    throw new WorkflowError('format_too_new', message, 'Upgrade supercode.');
  }
  return undefined;
}

/** Call it between two turns, so that no refresh sees the issue before the card names it. */
export async function pushCard(
  session: Session,
  board: HeldBoard,
  id: string,
  actor: string,
): Promise<Pushed> {
  const { forge, settings } = session;
  await board.readyToRead();
  const card = board.cards.get(id);
  if (!card) throw new WorkflowError('not_found', `${id} is no longer on the board`, 'See `list`.');
  const known = issueNumberOf(card, settings);
  if (known !== null) return { number: known, url: issueAddress(settings, known), isNew: false };
  requirePushable(card);
  const earlier = await earlierPush(session, board, id);
  const issue =
    earlier ??
    (await forge.createIssue({
      title: excerpt(card.title, LONGEST_TITLE),
      body: pushedBody(card, board.slug),
      labels: distinctLabels([...(settings.issues ? [settings.issues.label] : []), ...card.labels]),
    }));
  const url = issueAddress(settings, issue.number);
  await board.write({
    actor,
    run(draft) {
      const before = draft.cards.get(id);
      if (!before) return;
      const tied = withIssueLine(before, 'issue', url);
      const after = withIssueLine(tied, 'revision', revisionOfText(textOf(issue)));
      draft.edit(change('edited', before, after));
      // Undoing it would leave the issue, and the next refresh would tie the two again.
      draft.isUndoable = false;
    },
  });
  return { number: issue.number, url, isNew: !earlier };
}
