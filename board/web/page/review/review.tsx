// The review of one card: its work, what was asked for, and the verdict.
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { CardJson } from '../../../contract/results.js';
import type { DiffJson } from '../../../contract/work-verbs.js';
import { useAnswer } from '../data/answers.js';
import { call } from '../data/api.js';
import { openCard } from '../data/loading.js';
import type { ViewProps } from '../data/state.js';
import { isDone, placeOf, waitsForVerdict } from '../data/statuses.js';
import { Link, Markdown, Title } from '../markdown/markdown.js';
import { Acceptance } from '../panel/lists.js';
import { Dot } from '../parts/badges.js';
import { Section } from '../parts/containers.js';
import { Page, Pending } from '../parts/page.js';
import { Changes, loadWork } from './changes.js';
import { Verdict, useComments } from './verdict-form.js';
import { shortCommit } from './verdicts.js';

function Facts({ card, diff }: { card: CardJson; diff: DiffJson | undefined }): JSX.Element {
  return (
    <>
      <dl class="details">
        <dt>Status</dt>
        <dd class="status">
          <Dot of={card.status} />
          {card.landing ? 'approved, landing' : placeOf(card)}
        </dd>
        {card.pr_state !== null && (
          <>
            <dt>Pull request</dt>
            <dd>{card.pr === null ? card.pr_state : <Link to={card.pr}>{card.pr_state}</Link>}</dd>
          </>
        )}
        {diff && (
          <>
            <dt>Branch</dt>
            <dd>
              <code>{diff.branch}</code> into <code>{diff.base_branch}</code>
            </dd>
          </>
        )}
      </dl>
      {card.result !== null && (
        <Section title="Result">
          <Markdown text={card.result} />
        </Section>
      )}
      <Acceptance card={card} />
      {card.body !== '' && (
        <Section title="What was asked">
          <Markdown text={card.body} />
        </Section>
      )}
    </>
  );
}

/** The diff never changes under its reader. This says when the branch has. */
function NewerWork(props: {
  board: string;
  card: CardJson;
  shown: string;
  show: () => void;
}): JSX.Element | null {
  const { board, card, shown, show } = props;
  const [first] = useState(card.revision);
  const isSame = card.revision === first || !waitsForVerdict(card);
  const { value: head } = useAnswer(
    async () =>
      isSame ? shown : (await call('diff', { id: card.id, stat: true }, { board })).head,
    card.revision,
  );
  if (head === null || head === shown) return null;
  return (
    <p class="notice warning" role="status">
      There is newer work than {shortCommit(shown)}.{' '}
      <button class="link" onClick={show}>
        Show {shortCommit(head)}
      </button>
    </p>
  );
}

/** Why there is no diff, when nothing has failed. */
function NoWork({ card, isElsewhere }: { card: CardJson; isElsewhere: boolean }): JSX.Element {
  return (
    <p class="nothing" role="status">
      {!isElsewhere ? (
        'This card has no work in git to show.'
      ) : isDone(card.status) ? (
        'This card is closed, and its branch is not here.'
      ) : (
        <>
          This clone has no commits for this card. Work done on another machine shows here once it
          is pushed, which takes <code>push_work: true</code> in <code>dispatch.yaml</code> there.
        </>
      )}
      {waitsForVerdict(card) && ' You can still approve it or send it back.'}
    </p>
  );
}

function CardReview(props: { id: string; board: string; cursor: string }): JSX.Element {
  const { id, board, cursor } = props;
  const [round, setRound] = useState(0);
  const loadAgain = (): void => setRound(round + 1);
  const shown = useAnswer(() => call('show', { id }, { board }), id, cursor);
  const work = useAnswer(() => loadWork(board, id), `${id} ${round}`);
  const comments = useComments(id);
  const card = shown.value?.task;
  const diff = work.value?.diff;
  const isElsewhere = work.error?.code === 'not_pushed';
  const hasNoWork = isElsewhere || work.error?.code === 'not_found';
  // Work that was not there may have been pushed by now.
  useEffect(() => {
    if (work.error) loadAgain();
  }, [card?.revision]);
  return (
    <Page
      class="review"
      title={card ? <Title text={card.title} /> : 'Review'}
      tools={card && <button onClick={() => openCard(card.id)}>Open the card</button>}
    >
      <div class="review-columns">
        <div class="review-side">
          <Pending of={shown} />
          {card && <Facts card={card} diff={diff} />}
          {card && waitsForVerdict(card) && (diff || work.error) && (
            <Verdict subject={id} card={card} commit={diff?.head ?? null} comments={comments} />
          )}
        </div>
        <div class="review-work">
          {card && diff && (
            <NewerWork board={board} card={card} shown={diff.head} show={loadAgain} />
          )}
          {card && hasNoWork && <NoWork card={card} isElsewhere={isElsewhere} />}
          {!shown.error && !hasNoWork && <Pending of={work} />}
          {work.error && card && <button onClick={loadAgain}>Look again</button>}
          {work.value && (
            <Changes
              key={diff?.head}
              work={work.value}
              comments={comments.all}
              edit={comments.edit}
            />
          )}
        </div>
      </div>
    </Page>
  );
}

export function Review({ state: { route }, view }: ViewProps): JSX.Element {
  if (route.subject === null) {
    return (
      <Page class="review" title="Review">
        <p class="nothing">Choose a card under “Needs you”.</p>
      </Page>
    );
  }
  return (
    <CardReview key={route.subject} id={route.subject} board={view.board} cursor={view.cursor} />
  );
}
