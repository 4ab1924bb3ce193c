// How text reaches a terminal, for the thin client and the owner alike.
import { EXIT_CODES, type ErrorJson } from '../model/errors.js';

export interface Output {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
  /** The cursor from which a verb that follows goes on. */
  readonly resume?: string;
}

// oxlint-disable-next-line no-control-regex -- these are what it is here to find
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

const BEYOND_ASCII = /[^ -~]/;

function escapeOf(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Spells out what a terminal would obey: escapes, other controls and text direction overrides. */
export function inert(text: string): string {
  return text.replaceAll(CONTROLS, escapeOf);
}

export function inertLine(text: string): string {
  if (!BEYOND_ASCII.test(text)) return text;
  return inert(text).replaceAll(/[\n\t]/g, ' ');
}

/** JSON leaves some controls as they are; spelling them out keeps the value the same. */
export function jsonLine(value: unknown, indent?: number): string {
  return `${inert(JSON.stringify(value, null, indent))}\n`;
}

export function errorLine({ message, hint }: ErrorJson): string {
  return `${inertLine(`error: ${message.replace(/\.$/, '')}. ${hint}`)}\n`;
}

export function failure(error: ErrorJson, asJson: boolean): Output {
  return {
    code: EXIT_CODES[error.code],
    stdout: asJson ? jsonLine({ error }) : '',
    stderr: errorLine(error),
  };
}
