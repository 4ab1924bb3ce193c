// The open card, beside the board.
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ShowJson } from '../../../contract/reading-verbs.js';
import type { CardJson } from '../../../contract/results.js';
import { shownFields } from '../../../model/shown-fields.js';
import { OpenNeeds } from '../attention/attention.js';
import { followMove } from '../board/moving.js';
import { tileElement } from '../board/reveal.js';
import { useDraft } from '../data/drafts.js';
import { openCard } from '../data/loading.js';
import { quoted } from '../data/refusals.js';
import { type State, current, titleOf } from '../data/state.js';
import { ARCHIVED, placeOf } from '../data/statuses.js';
import { offerUndo, showError, tryMove, write } from '../data/writing.js';
import { Link, Markdown, Title } from '../markdown/markdown.js';
import { Dot, Label, Person, Priority, nameOf } from '../parts/badges.js';
import { Failure, Section } from '../parts/containers.js';
import { IconButton } from '../parts/icon.js';
import { momentOf } from '../parts/time.js';
import { ReviewButton } from '../review/review-button.js';
import { type Edit, Editor, beginEdit } from './editor.js';
import { Acceptance, Comments, Links } from './lists.js';
import { Runs } from './runs.js';
import { Subtasks } from './subtasks.js';

function cardLink(id: string | null): ComponentChildren {
  if (id === null) return null;
  return (
    <button class="link" onClick={() => openCard(id)}>
      {titleOf(id) ?? id}
    </button>
  );
}

/** A card's fields, read-only. */
function Details({ card }: { card: CardJson }): JSX.Element {
  const { assignee, priority, labels, paused, pr, source } = card;
  const moment = (instant: number | null): string | null =>
    instant === null ? null : momentOf(instant);
  const file = source.path.split('/').at(-1);
  const rows: [string, ComponentChildren][] = [
    [
      'Assignee',
      assignee === null ? <span class="faint">Nobody</span> : <Person name={assignee} />,
    ],
    ['Priority', priority !== 0 && <Priority value={priority} />],
    ['Labels', labels.length > 0 && labels.map((name) => <Label name={name} />)],
    [
      'Paused',
      paused && (
        <span>
          <Title text={paused.reason ?? 'Yes'} />
        </span>
      ),
    ],
    ['Waiting on', card.waiting_on_all.join(', ')],
    ['Subtask of', cardLink(card.subtask_of)],
    ['Milestone', cardLink(card.milestone)],
    ['Due', moment(card.due)],
    ['Not before', moment(card.not_before)],
    ['Workspace', [card.workspace_kind, card.workspace_path].filter(Boolean).join(': ')],
    ['Branch', card.branch_name],
    ['Machine', card.machine],
    ['Pull request', pr !== null && <Link to={pr}>{pr}</Link>],
    ...shownFields(card).filter(([key]) => key.toLowerCase() !== 'milestone' || !card.milestone),
    [
      'Stored in',
      <span title={source.path}>{source.line === null ? file : `${file}:${source.line}`}</span>,
    ],
  ];
  return (
    <dl class="details">
      {rows
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
    </dl>
  );
}

const LONG_TITLE = 100;

export function closePanel(): void {
  const id = current().shown?.task.id;
  openCard(null);
  if (id !== undefined) tileElement(id)?.focus({ preventScroll: true });
}

async function send(
  { id, title, revision }: CardJson,
  status: string,
  force: boolean,
): Promise<void> {
  const card = await write('goto', { id, status, force, if_revision: revision });
  if (status === ARCHIVED) await offerUndo(`Archived ${quoted(title)}`, id);
  else await followMove(card, status);
}

/** Moving without dragging, as on a touch screen. */
function MoveMenu({ card }: { card: CardJson }): JSX.Element {
  function move(select: HTMLSelectElement): void {
    const status = select.value;
    select.value = '';
    void tryMove((force) => send(card, status, force));
  }
  return (
    <select aria-label="Move to" value="" onChange={({ currentTarget }) => move(currentTarget)}>
      <option value="" hidden>
        Move to…
      </option>
      {current().view?.lanes.map(({ name }) => (
        <option value={name}>{name}</option>
      ))}
      <option value={ARCHIVED}>Archive</option>
    </select>
  );
}

function Card({ shown, error }: { shown: ShowJson; error: State['cardError'] }): JSX.Element {
  const { task } = shown;
  const [edit, keep, latest] = useDraft<Edit>(task.id, 'edit');
  const editButton = useRef<HTMLButtonElement>(null);
  const isEditing = edit !== null;
  const wasEditing = useRef(false);
  useLayoutEffect(() => {
    if (wasEditing.current && document.activeElement === document.body) editButton.current?.focus();
    wasEditing.current = isEditing;
  }, [isEditing]);
  // A second click may be answered after the typing has begun.
  const begin = (): void =>
    void beginEdit(task.id).then((fresh) => keep(latest() ?? fresh), showError);
  return (
    <>
      <header>
        <span class="status">
          <Dot of={task.status} />
          {placeOf(task)}
        </span>
        <span class="id clipped">{nameOf(task)}</span>
        <MoveMenu card={task} />
        <button ref={editButton} disabled={isEditing} onClick={begin}>
          Edit
        </button>
        <IconButton name="close" label="Close" onClick={closePanel} />
      </header>
      <div class="panel-body">
        {error && <Failure error={error} />}
        {edit ? (
          <Editor id={task.id} edit={edit} keep={keep} />
        ) : (
          <div>
            <h2 dir="auto" data-long={task.title.length > LONG_TITLE || undefined}>
              <Title text={task.title} />
            </h2>
            <Details card={task} />
            {task.body !== '' && <Markdown text={task.body} />}
          </div>
        )}
        <OpenNeeds id={task.id} />
        <ReviewButton shown={shown} />
        {task.result !== null && (
          <Section title="Result">
            <Markdown text={task.result} />
          </Section>
        )}
        <Acceptance card={task} />
        <Subtasks shown={shown} />
        <Runs shown={shown} />
        <Links shown={shown} />
        <Comments shown={shown} />
      </div>
    </>
  );
}

export function Panel({ state: { route, shown, cardError } }: { state: State }): JSX.Element {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    panel.current?.focus({ preventScroll: true });
    // The panel narrows the board, which may push the card's tile out of view.
    tileElement(route.card ?? '')?.scrollIntoView({ inline: 'nearest', block: 'nearest' });
  }, [route.card]);
  return (
    <aside class="panel" ref={panel} tabIndex={-1} aria-label="Card">
      {shown ? (
        <Card key={route.card} shown={shown} error={cardError} />
      ) : (
        <>
          <header>
            <span class="id clipped">{route.card}</span>
            <IconButton name="close" label="Close" onClick={closePanel} />
          </header>
          <div class="panel-body">{cardError && <Failure error={cardError} />}</div>
        </>
      )}
    </aside>
  );
}
