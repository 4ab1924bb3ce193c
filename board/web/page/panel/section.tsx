import type { ComponentChildren, JSX } from 'preact';
import { useOutbox } from '../data/drafts.js';
import { Form } from '../parts/form.js';

export function Section(props: {
  title: string;
  note?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section aria-label={props.title}>
      <h3>
        {props.title} <span class="faint">{props.note}</span>
      </h3>
      {props.children}
    </section>
  );
}

/** One line that adds something to the card `id` on Enter. */
export function QuickAdd(props: {
  id: string;
  label: string;
  add: (text: string) => Promise<unknown>;
}): JSX.Element {
  const { id, label, add } = props;
  const { bound, send } = useOutbox(id, label, add);
  return (
    <Form class="quick-add" send={send}>
      <input required aria-label={label} placeholder={`+ ${label}`} {...bound} />
    </Form>
  );
}
