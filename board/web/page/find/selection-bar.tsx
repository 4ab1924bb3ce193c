// The form that changes all selected cards with one `update`.
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { VerbInput } from '../../../contract/verbs.js';
import { counted } from '../../../model/text.js';
import { CallError } from '../../wire.js';
import { select, selectAll } from '../data/selection.js';
import type { ViewProps } from '../data/state.js';
import { ARCHIVED } from '../data/statuses.js';
import { offerUndo, showError, showToast, write } from '../data/writing.js';
import { PRIORITY_NAMES } from '../parts/badges.js';
import { Form } from '../parts/containers.js';
import { IconButton } from '../parts/icon.js';

/** A field that is left empty changes nothing. */
function changesIn(form: HTMLFormElement): VerbInput<'update'> {
  const data = new FormData(form);
  const text = (name: string): string | undefined => (data.get(name) as string).trim() || undefined;
  const list = (name: string): string[] | undefined =>
    text(name)
      ?.split(',')
      .map((item) => item.trim())
      .filter(Boolean);
  const [status, priority] = [text('status'), text('priority')];
  return {
    ...(status === ARCHIVED ? { archive: true } : { status }),
    assignee: text('assignee'),
    priority: priority === undefined ? undefined : Number(priority),
    due: text('due'),
    add_label: list('add_label'),
    remove_label: list('remove_label'),
  };
}

export function SelectionBar({ state: { selected }, view }: ViewProps): JSX.Element {
  const bar = useRef<HTMLElement>(null);
  function close(): void {
    select([]);
    document.querySelector<HTMLElement>('main')?.focus();
  }
  async function apply(): Promise<void> {
    const form = bar.current?.querySelector('form');
    if (!form) return;
    const changes = changesIn(form);
    if (Object.values(changes).every((value) => value === undefined)) {
      return showToast({ message: 'Fill in what is to change', isError: true });
    }
    const changed = await write('update', { ids: [...selected], ...changes });
    close();
    for (const { error } of changed) if (error) showError(CallError.from(error));
    if (changed[0]) await offerUndo(`Changed ${counted(changed.length, 'card')}`, changed[0].id);
    else showToast({ message: 'They were like that already', isError: false });
  }
  return (
    <section class="selection" ref={bar} aria-label="Selected cards">
      <Form class="selection-form" send={apply}>
        <strong>{selected.size.toLocaleString()} selected</strong>
        <button type="button" onClick={() => void selectAll(view).catch(showError)}>
          Select all
        </button>
        <select name="status" aria-label="Move them to">
          <option value="">Move to…</option>
          {view.lanes.map(({ name }) => (
            <option value={name}>{name}</option>
          ))}
          <option value={ARCHIVED}>Archive</option>
        </select>
        <select name="priority" aria-label="New priority">
          <option value="">Priority…</option>
          {[...PRIORITY_NAMES].map(([value, name]) => (
            <option value={value}>{name}</option>
          ))}
        </select>
        <input
          name="assignee"
          aria-label="Assign to"
          placeholder="Assignee"
          title="A name, or none"
        />
        <input name="due" aria-label="New due date" placeholder="Due" title="A date, or none" />
        <input name="add_label" aria-label="Add labels" placeholder="Add labels" />
        <input name="remove_label" aria-label="Remove labels" placeholder="Remove labels" />
        <button class="primary">Apply</button>
        <IconButton name="close" label="Clear the selection" onClick={close} />
      </Form>
    </section>
  );
}
