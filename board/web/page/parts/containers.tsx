// The containers of the page (sections, forms and dialogs), and the messages that they show.
import type { ComponentChildren, JSX, RenderableProps } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CallError } from '../../wire.js';
import { toCallError } from '../data/api.js';
import { reworded } from '../data/refusals.js';
import { update } from '../data/state.js';
import { actionFor } from '../data/writing.js';
import { Link } from '../markdown/markdown.js';
import { IconButton } from './icon.js';

export function Section(props: RenderableProps<{ title: string; note?: string }>): JSX.Element {
  return (
    <section aria-label={props.title}>
      <h3>
        {props.title} <span class="faint">{props.note}</span>
      </h3>
      {props.children}
    </section>
  );
}

/** A web address, less the punctuation that follows it in a sentence. */
const ADDRESS = /(https?:\/\/\S*[^\s.,;:!?)])/;

function withLinks(text: string): ComponentChildren {
  return text.split(ADDRESS).map((part, at) => (at % 2 ? <Link to={part}>{part}</Link> : part));
}

/** Shows a verb's message, which is in lower case with commands in backticks, as a sentence. */
export function Sentence({ text }: { text: string }): JSX.Element | null {
  if (text === '') return null;
  const worded = text.replace(/^[a-z]+ /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
  const parts = (/[.?!]$/.test(worded) ? worded : `${worded}.`).split('`');
  return <>{parts.map((part, at) => (at % 2 === 1 ? <code>{part}</code> : withLinks(part)))} </>;
}

export function Failure({ error }: { error: CallError }): JSX.Element {
  const refusal = reworded(error);
  const action = actionFor(refusal);
  return (
    <p class="notice error" role="alert">
      <Sentence text={refusal.message} />
      <Sentence text={refusal.hint} />
      {action && (
        <button type="button" class="link" onClick={action.run}>
          {action.label}
        </button>
      )}
    </p>
  );
}

/** A form that also submits on Ctrl+Enter, ignores a double submit, and shows errors below it. */
export function Form(props: {
  class: string;
  send: () => Promise<void>;
  /** Such a form takes the focus when it opens, and blocks typing while it is being sent. */
  closesOnSend?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  const [error, setError] = useState<CallError | null>(null);
  const [isBusy, setBusy] = useState(false);
  const isSending = useRef(false);
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    if (props.closesOnSend) form.current?.querySelector('input')?.focus();
  }, [props.closesOnSend]);

  useLayoutEffect(() => {
    if (error) form.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
  }, [error]);

  function submit(event: Event): void {
    event.preventDefault();
    if (isSending.current) return;
    isSending.current = true;
    setBusy(true);
    setError(null);
    void props
      .send()
      .catch((thrown: unknown) => setError(toCallError(thrown)))
      .finally(() => setBusy((isSending.current = false)));
  }

  function onKeyDown({ key, ctrlKey, metaKey }: KeyboardEvent): void {
    if (key === 'Enter' && (ctrlKey || metaKey)) form.current?.requestSubmit();
  }

  return (
    <form
      ref={form}
      class={props.class}
      aria-busy={isBusy}
      onSubmit={submit}
      onKeyDown={onKeyDown}
      onBeforeInput={(event) => props.closesOnSend && isSending.current && event.preventDefault()}
    >
      {props.children}
      {error && <Failure error={error} />}
    </form>
  );
}

export function closeDialog(): void {
  // `close()` restores the previous focus, which merely removing the element would not.
  document.querySelector('dialog')?.close();
  update({ dialog: null });
}

export function Dialog({ title, children }: RenderableProps<{ title: string }>): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    (dialog.current?.querySelector('input') ?? dialog.current)?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      tabIndex={-1}
      aria-label={title}
      onCancel={closeDialog}
      onPointerDown={({ target }) => target === dialog.current && closeDialog()}
    >
      <header>
        <h2>{title}</h2>
        <IconButton name="close" label="Close" onClick={closeDialog} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}
