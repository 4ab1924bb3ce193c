// What an owner and a supervisor say to each other, a line at a time. After an upgrade they are of
// different versions, so only add to this; each side passes over what it does not know.
import type { Readable } from 'node:stream';
import type { Ending, Launch } from '../launcher.js';

/** The first line on the supervisor's standard input. */
export interface Order {
  readonly home: string;
  readonly launch: Launch;
}

export type Request = 'stop' | 'heartbeat';

/** A line from the supervisor, on a connection or in its record. Later lines override earlier. */
export interface Report {
  readonly group?: number;
  readonly ending?: Ending;
  /** Something that went wrong without stopping the worker. */
  readonly trouble?: string;
}

/** It also leads with a newline, so that a line cut short by a full disk spoils no other. */
export function lineOf(report: Report): string {
  return `\n${JSON.stringify(report)}\n`;
}

/** Empty for a line that was cut short. */
export function reportIn(line: string): Report {
  try {
    return JSON.parse(line) as Report;
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

/** A last line with no newline is never given: its writer died before it was whole. */
export function onLines(stream: Readable, take: (line: string) => void): void {
  let rest = '';
  stream.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines) if (line !== '') take(line);
  });
}
