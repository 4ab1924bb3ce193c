// A card as it stands in a lane.
import type { JSX } from 'preact';
import type { TileJson } from '../../../contract/reading-verbs.js';
import { isDone, waitsForItsDate } from '../data/statuses.js';
import { Title } from '../markdown/markdown.js';
import { Label, Person, Priority, Progress, nameOf } from '../parts/badges.js';
import { Icon, type IconName } from '../parts/icon.js';
import { Elapsed, dayOf, momentOf } from '../parts/time.js';
import { toggleDone } from './moving.js';

const MOST_LABELS = 3;
const MOST_BLOCKERS = 2;

function obstacle(icon: IconName, kind: string, text: string): JSX.Element {
  return (
    <p class={`obstacle ${kind}`} title={text}>
      <Icon name={icon} />
      <span>
        <Title text={text} />
      </span>
    </p>
  );
}

/** What keeps the card from moving on. */
function Obstacles({ tile }: { tile: TileJson }): JSX.Element {
  const { held_by: heldBy, paused, waiting_on: message, not_before: notBefore } = tile;
  const names = heldBy.slice(0, MOST_BLOCKERS).map(({ id, title }) => title ?? `${id} (unknown)`);
  const count = heldBy.length > 1 ? `${heldBy.length}: ` : '';
  const blockers = `Blocked by ${count}${names.join(', ')}${heldBy.length > MOST_BLOCKERS ? '…' : ''}`;
  return (
    <>
      {heldBy.length > 0 && obstacle('lock', 'blocker', blockers)}
      {paused && obstacle('pause', 'pause', paused.reason ?? 'Paused')}
      {message !== null && obstacle('mail', 'pause', `Waiting on ${message}`)}
      {waitsForItsDate(tile.status) &&
        notBefore !== null &&
        obstacle(
          'clock',
          'later',
          `${tile.every === null ? 'Starts' : 'Returns'} ${momentOf(notBefore)}`,
        )}
    </>
  );
}

export type TileMark = 'open' | 'dragged' | 'moving' | undefined;

function DoneBox({ tile }: { tile: TileJson }): JSX.Element {
  function onClick(event: MouseEvent): void {
    // The click must not open the card.
    event.stopPropagation();
    void toggleDone(tile);
  }
  return (
    <input
      type="checkbox"
      aria-label={`Done: ${tile.title}`}
      tabIndex={-1}
      checked={isDone(tile.status)}
      onClick={onClick}
    />
  );
}

export function Tile(props: {
  tile: TileJson;
  /** Each lane is one stop for the Tab key. */
  isTabStop: boolean;
  isNext: boolean;
  isSelected: boolean;
  hasBox: boolean;
  mark: TileMark;
  /** The side on which a dragged card would be put. */
  dropSide: 'before' | 'after' | undefined;
}): JSX.Element {
  const { tile, isTabStop, isNext, isSelected, hasBox, mark, dropSide } = props;
  const { labels, members, acceptance, run, due, assignee } = tile;
  const ticked = acceptance.filter(({ done }) => done).length;
  const isActive = !isDone(tile.status);
  return (
    <li
      class="tile"
      data-id={tile.id}
      data-done={!isActive || undefined}
      data-mark={mark}
      data-drop={dropSide}
      data-selected={isSelected || undefined}
      draggable
      tabIndex={isTabStop ? 0 : -1}
      aria-describedby="tile-keys"
    >
      <div class="tile-head">
        {hasBox && <DoneBox tile={tile} />}
        <span class="id clipped">{nameOf(tile)}</span>
        {isSelected && <span class="announcer">Selected</span>}
        {isNext && (
          <span class="next-mark" title="It will be taken next">
            Next
          </span>
        )}
        {isActive && <Priority value={tile.priority} />}
      </div>
      <h3 dir="auto">
        <Title text={tile.title} />
      </h3>
      {tile.group !== null && <p class="tile-group clipped">{tile.group}</p>}
      {isActive && <Obstacles tile={tile} />}
      {isActive && tile.pr_state !== null && (
        <p class="tile-group clipped" title={tile.pr_state}>
          PR: {tile.pr_state}
        </p>
      )}
      {run && (
        <p class="run">
          <span class="pulse" />
          <span class="clipped">{tile.runner ?? 'Running'}</span>
          <Elapsed since={run.started_at} />
        </p>
      )}
      <div class="marks">
        {members && (
          <Progress icon="flag" what="members closed" done={members.closed} total={members.total} />
        )}
        <Progress icon="subtasks" what="subtasks done" {...tile.progress} />
        <Progress
          icon="check"
          what="acceptance items ticked"
          done={ticked}
          total={acceptance.length}
        />
        {due !== null && isActive && (
          <span class={tile.due_state === 'overdue' ? 'due late' : 'due'}>Due {dayOf(due)}</span>
        )}
      </div>
      <div class="marks">
        {labels.slice(0, MOST_LABELS).map((name) => (
          <Label name={name} />
        ))}
        {labels.length > MOST_LABELS && <span class="faint">+{labels.length - MOST_LABELS}</span>}
        {assignee !== null && assignee !== tile.runner && <Person name={assignee} />}
      </div>
    </li>
  );
}
