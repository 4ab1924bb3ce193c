// A card's runs, the log of one of them, and why the card is not running.
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { WhyJson } from '../../../contract/dispatch-verbs.js';
import type { RunJson, ShowJson } from '../../../contract/reading-verbs.js';
import { readableOutput } from '../../../model/terminal-text.js';
import { CallError } from '../../wire.js';
import { call, toCallError } from '../data/api.js';
import { followLog } from '../data/loading.js';
import { reworded } from '../data/refusals.js';
import { current } from '../data/state.js';
import { isClosed } from '../data/statuses.js';
import { actionFor, showError } from '../data/writing.js';
import { Title } from '../markdown/markdown.js';
import { Dot } from '../parts/badges.js';
import { Section, Sentence } from '../parts/containers.js';
import { Elapsed, momentOf, spanOf } from '../parts/time.js';

const MOST_RUNS = 20;
const MOST_LOG_CHARACTERS = 200_000;

function Log({ run }: { run: RunJson }): JSX.Element {
  const [text, setText] = useState<string | null>(null);
  const [error, setError] = useState<CallError | null>(null);
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  const { id, task_id: card, ended_at: endedAt } = run;
  const isReachable = current().loadError === null;
  useEffect(() => {
    if (!isReachable) return undefined;
    const stop = new AbortController();
    let all = '';
    const add = (piece: string): void => {
      all += piece;
      if (all.length > MOST_LOG_CHARACTERS) all = `…${all.slice(-MOST_LOG_CHARACTERS)}`;
      setText(readableOutput(all));
      setError(null);
    };
    followLog({ id: card, run: id }, add, stop.signal).catch((thrown: unknown) => {
      if (!stop.signal.aborted) setError(toCallError(thrown));
    });
    return () => stop.abort();
  }, [id, card, isReachable]);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <>
      {(text || !error) && (
        <pre
          class="log"
          ref={box}
          tabIndex={0}
          aria-label="Worker log"
          onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
            isAtEnd.current = scrollHeight - scrollTop - clientHeight < 8;
          }}
        >
          {text || (endedAt === null || text === null ? 'Waiting for output…' : 'No output.')}
        </pre>
      )}
      {error && (
        <p class="faint">
          <Sentence text={error.message} />
          <Sentence text={error.hint} />
        </p>
      )}
    </>
  );
}

function Reason({
  title,
  task_id: card,
  depth,
  reason,
  fix,
}: WhyJson['reasons'][number]): JSX.Element {
  const refusal = reworded(new CallError('not_ready', reason, fix));
  const action = actionFor(refusal);
  return (
    <p class="reason" style={{ '--depth': depth }}>
      {depth > 0 && <strong>{title ?? card}: </strong>}
      <Sentence text={refusal.message} />
      <span class="faint">
        {/* With no button to offer, a command is better than no advice. */}
        <Sentence text={action ? refusal.hint : fix} />
      </span>
      {action && (
        <button class="link" onClick={action.run}>
          {action.label}
        </button>
      )}
    </p>
  );
}

function Why({ id }: { id: string }): JSX.Element {
  const [reasons, setReasons] = useState<WhyJson['reasons']>([]);
  const ask = (): void =>
    void call('why', { id }, current().route).then((why) => setReasons(why.reasons), showError);
  return (
    <>
      <button class="why" onClick={ask}>
        Why is it not running?
      </button>
      {reasons.map((reason) => (
        <Reason {...reason} />
      ))}
    </>
  );
}

function placeOf({ runner, pool, outcome }: RunJson): string {
  if (runner) return `on ${runner} · `;
  if (!pool) return '';
  return outcome === null ? `waits for a runner of ${pool} · ` : `for pool ${pool} · `;
}

export function Runs({ shown: { task, runs } }: { shown: ShowJson }): JSX.Element | null {
  // A choice holds until the next run starts.
  const [picked, pick] = useState<{ id: number; among: number } | null>(null);
  const latest = runs.slice(-MOST_RUNS).toReversed();
  const chosen =
    latest.find(({ id }) => id === picked?.id && picked.among === runs.length) ?? latest[0];
  const isWaiting = !task.run && !isClosed(task.status);
  if (!chosen && !isWaiting) return null;
  return (
    <Section
      title="Runs"
      note={runs.length > MOST_RUNS ? `last ${MOST_RUNS} of ${runs.length}` : undefined}
    >
      {latest.map((run) => (
        <div key={run.id} class="attempt">
          <button
            class="item"
            aria-expanded={run === chosen}
            onClick={() => pick({ id: run.id, among: runs.length })}
          >
            {run.ended_at === null ? <span class="pulse" /> : <Dot of={run.status} />}
            <strong>{run.profile}</strong>
            <span>{run.status.replaceAll('_', ' ')}</span>
            <span class="faint">
              {placeOf(run)}
              {momentOf(run.started_at)} ·{' '}
              {run.ended_at === null ? (
                <Elapsed since={run.started_at} />
              ) : (
                spanOf(run.ended_at - run.started_at)
              )}
            </span>
          </button>
          {run.summary !== null && (
            <p class="summary">
              <Title text={run.summary} />
            </p>
          )}
          {run === chosen && <Log run={run} />}
        </div>
      ))}
      {isWaiting && <Why key={`${task.status} ${task.revision}`} id={task.id} />}
    </Section>
  );
}
