// The fields of the forms that edit a card and create one. The owner reads and checks every value.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { current } from '../data/state.js';
import { PRIORITY_NAMES } from '../parts/badges.js';
import { IconButton } from '../parts/icon.js';

/** Texts by the keys that `set` takes. A missing one is empty. */
export type Fields = Readonly<Record<string, string>>;

export type OwnField = readonly [key: string, value: string];

/** `flag` is the input of `create` that sets the field, if there is one. */
export const MORE_FIELDS = [
  { key: 'Due', flag: 'due', example: 'friday' },
  { key: 'Not before', flag: 'not_before', example: 'tomorrow' },
  { key: 'Start by', flag: 'start_by', example: '2h' },
  { key: 'Every', flag: 'every', example: 'weekdays' },
  { key: 'Workspace', flag: 'workspace', example: 'worktree' },
  { key: 'Branch', flag: 'branch', example: '' },
  { key: 'Machine', flag: 'machine', example: '' },
  { key: 'Queue', flag: 'queue', example: 'urgent' },
  { key: 'Milestone', flag: 'milestone', example: 'Release 2' },
  { key: 'Name', flag: 'readable_id', example: 'csv-export' },
  { key: 'PR', flag: null, example: '' },
] as const;

/** The fields of `after` that differ, as the `KEY=VALUE` lists of `update`. */
export function changesBetween(before: Fields, after: Fields): { set: string[]; was: string[] } {
  const keys = Object.keys({ ...before, ...after }).filter(
    (key) => (before[key] ?? '') !== (after[key] ?? ''),
  );
  const settings = (fields: Fields): string[] => keys.map((key) => `${key}=${fields[key] ?? ''}`);
  return { set: settings(after), was: settings(before) };
}

function valueOf({ target }: Event): string {
  return (target as HTMLInputElement).value;
}

export function OwnFields(props: {
  own: readonly OwnField[];
  onChange: (own: readonly OwnField[]) => void;
}): JSX.Element {
  const { own, onChange } = props;
  function add(button: HTMLElement): void {
    onChange([...own, ['', '']]);
    requestAnimationFrame(() => button.previousElementSibling?.querySelector('input')?.focus());
  }
  return (
    <div class="own-fields wide" role="group" aria-label="Custom fields">
      {own.map(([key, value], at) => (
        <div>
          <input
            aria-label={`Name of field ${at + 1}`}
            placeholder="Field"
            required={value !== ''}
            pattern="[^=]*"
            value={key}
            onInput={(event) => onChange(own.with(at, [valueOf(event), value]))}
          />
          <input
            aria-label={`Value of ${key || `field ${at + 1}`}`}
            placeholder="Value"
            value={value}
            onInput={(event) => onChange(own.with(at, [key, valueOf(event)]))}
          />
          <IconButton
            name="close"
            label={`Remove ${key || `field ${at + 1}`}`}
            onClick={() => onChange(own.toSpliced(at, 1))}
          />
        </div>
      ))}
      <button type="button" onClick={({ currentTarget }) => add(currentTarget)}>
        Add a field
      </button>
    </div>
  );
}

export function CardFields(props: {
  fields: Fields;
  onChange: (fields: Fields) => void;
  /** For a new card: the lanes to choose from, as the field `lane`. */
  lanes?: readonly string[];
  /** Shown among the rarer fields. */
  own?: JSX.Element;
  hasOwn?: boolean;
}): JSX.Element {
  const { fields, onChange, lanes, own, hasOwn = false } = props;
  const bound = (key: string): { value: string; onInput: (event: Event) => void } => ({
    value: fields[key] ?? '',
    onInput: (event) => onChange({ ...fields, [key]: valueOf(event) }),
  });
  const more = MORE_FIELDS.filter(({ flag }) => flag !== null || !lanes);
  const [startsOpen] = useState(hasOwn || more.some(({ key }) => fields[key]));
  const priorities = new Set([...PRIORITY_NAMES.keys(), Number(fields['Priority'])]);
  return (
    <>
      <div class="fields" data-has-lane={lanes && true}>
        <label class="wide">
          Title
          <input required autocomplete="off" {...bound('title')} />
        </label>
        <label class="wide">
          Description
          <textarea rows={lanes ? 6 : 10} placeholder="Markdown" {...bound('body')} />
        </label>
        {lanes && (
          <label>
            Lane
            <select {...bound('lane')}>
              {lanes.map((name) => (
                <option value={name}>{name}</option>
              ))}
            </select>
          </label>
        )}
        <label>
          Priority
          <select {...bound('Priority')}>
            {[...priorities].map((value) => (
              <option value={value}>{PRIORITY_NAMES.get(value) ?? value}</option>
            ))}
          </select>
        </label>
        <label>
          Assignee
          <input list="assignees" autocomplete="off" {...bound('assignee')} />
        </label>
        <label>
          Labels
          <input placeholder="e.g. api, ui" autocomplete="off" {...bound('Labels')} />
        </label>
        <datalist id="assignees">
          {current().view?.assignees.map((name) => (
            <option value={name} />
          ))}
        </datalist>
      </div>
      <details class="more-fields" open={startsOpen}>
        <summary>Dates, workspace and more</summary>
        <div class="fields">
          {more.map(({ key, example }) => (
            <label>
              {key}
              <input
                placeholder={example && `e.g. ${example}`}
                autocomplete="off"
                {...bound(key)}
              />
            </label>
          ))}
          {own}
        </div>
      </details>
    </>
  );
}
