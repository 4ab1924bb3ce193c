// Calls to the server.
import type { Results, VerbInput } from '../../../contract/verbs.js';
import { isAboutSave } from '../../../contract/printing.js';
import { type ErrorJson, messageOf } from '../../../model/errors.js';
import { REQUEST_KEY_HEADER, type ServedVerb, WARNINGS_HEADER, CallError } from '../../wire.js';
import { update } from './state.js';

/** Kept in localStorage, so that a reload or another tab works without the token in the URL. */
let token = new URLSearchParams(location.search).get('token') ?? localStorage.getItem('token');
// After a restart on the same port, old tabs pick up the token from the newly opened one.
addEventListener('storage', ({ key, newValue }) => {
  if (key === 'token' && newValue !== null) token = newValue;
});

export function toCallError(error: unknown): CallError {
  if (error instanceof CallError) return error;
  reportError(error);
  return new CallError('internal', messageOf(error), 'Reload the page.');
}

/** Whether the write that failed like this may have been made all the same. */
export function mayHaveBeenMade({ code }: CallError): boolean {
  return code === 'server_gone' || code === 'owner_failed' || code === 'owner_timeout';
}

interface CallOptions {
  /** Null for the board that the server was started on. */
  readonly board: string | null;
  readonly onWarnings?: (lines: string[]) => void;
  /** A write that is sent again with the same key and input is made only once. */
  readonly key?: string;
}

export async function call<Name extends ServedVerb>(
  verb: Name,
  input: VerbInput<Name>,
  { board, onWarnings, key }: CallOptions,
  signal?: AbortSignal,
): Promise<Results[Name]> {
  const query = board === null ? '' : `?board=${encodeURIComponent(board)}`;
  let response: Response;
  let answer: unknown;
  try {
    response = await fetch(`/api/${verb}${query}`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        ...(key && { [REQUEST_KEY_HEADER]: key }),
      },
      body: JSON.stringify(input),
      signal,
    });
    answer = await response.json();
  } catch {
    const hint = 'Run `supercode workflow ui` again, and open the address that it prints.';
    throw new CallError('server_gone', 'the server is gone', hint);
  }
  if (!response.ok) throw CallError.from((answer as { error: ErrorJson }).error);
  if (token !== null) localStorage.setItem('token', token);
  const header = decodeURIComponent(response.headers.get(WARNINGS_HEADER) ?? '[]');
  const warnings = JSON.parse(header) as string[];
  const text = warnings.find(isAboutSave);
  if (text !== undefined) update({ saveNotice: { board, text } });
  onWarnings?.(warnings.filter((line) => line !== text));
  return answer as Results[Name];
}
