import type { JSX } from 'preact';
import type { LaneJson } from '../../../contract/view-results.js';
import { useDraft } from '../data/drafts.js';
import { openCard } from '../data/loading.js';
import { current } from '../data/state.js';
import { tell, tellError, write } from '../data/writing.js';
import { BLANK_FIELDS, CardFields, type Fields } from '../parts/card-fields.js';
import { Form } from '../parts/form.js';
import { Dialog, closeDialog } from './dialog.js';

export function CreateDialog({ lane }: { lane: LaneJson | null }): JSX.Element {
  const [draft, keep] = useDraft<Fields>('new card');
  const fields = draft ?? BLANK_FIELDS;

  async function send(): Promise<void> {
    const { title, body, priority, assignee, labels } = fields;
    const card = await write('create', {
      title,
      body,
      priority,
      assignee: assignee.trim() || undefined,
      label: labels.split(',').filter((label) => label.trim() !== ''),
      // A card that is meant for another lane is not for a worker to take on its way there.
      triage: lane?.stage === 'triage',
      no_start: lane !== null && lane.stage !== 'triage' && lane.stage !== 'todo',
    });
    keep(null);
    closeDialog();
    const { id } = card;
    const isThere = current().view?.lanes.some(
      ({ name, cards }) => name === lane?.name && cards.some((tile) => tile.id === id),
    );
    if (lane && !isThere) await write('goto', { id, status: lane.name }).catch(tellError);
    const action = { label: 'Open', run: (): void => openCard(id) };
    tell({ message: `Created ${id}`, isError: false, action });
  }

  function discard(): void {
    keep(null);
    closeDialog();
  }

  return (
    <Dialog title={lane ? `New card in ${lane.name}` : 'New card'}>
      <Form class="editor" send={send} isOneOff>
        <CardFields fields={fields} onChange={keep} />
        <div class="buttons">
          <span class="faint">Lists under “### Acceptance” and “### Tasks” can be ticked.</span>
          <button type="button" onClick={discard}>
            Cancel
          </button>
          <button class="primary">Create</button>
        </div>
      </Form>
    </Dialog>
  );
}
