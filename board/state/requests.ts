// Makes retries safe: stored responses by request id, and created cards by idempotency key.
import type { Connection } from '../database/connection.js';
import type { Instant } from '../model/card.js';
import { KEYED_REQUEST } from '../model/ids.js';
import type { Work } from '../model/work.js';
import { deleting } from './pages.js';

/** Far longer than a client keeps retrying. */
const KEEP_ANSWERS_S = 600;
const KEEP_KEYED_ANSWERS_S = 7 * 86_400;
/** A large write's answers have many megabytes, which SQLite reads through to get to `at`. */
const ANSWERS_PER_PAGE = 32;

export interface KeyedRequest {
  readonly key: string;
  readonly card: string;
  readonly hash: string;
}

/** Stands in for an answer that is stored in pieces. No JSON is empty. */
const IN_PIECES = '';

function pieceKey(request: string, at: number): string {
  return `${request} piece ${at}`;
}

/** The rows that store an answer's JSON, given in pieces. It counts as stored once the last is. */
export function* answerRows(
  request: string,
  pieces: Iterable<string>,
): Iterable<{ request: string; answer: string }> {
  let at = 0;
  for (const answer of pieces) yield { request: pieceKey(request, at++), answer };
  yield { request, answer: IN_PIECES };
}

export class Requests {
  constructor(private readonly connection: Connection) {}

  answerTo(request: string): { value: unknown } | undefined {
    const stored = (key: string): string | undefined =>
      this.connection.value('SELECT answer FROM answers WHERE request = ?', key);
    let answer = stored(request);
    if (answer === IN_PIECES) {
      for (let at = 0, piece; (piece = stored(pieceKey(request, at))); at += 1) answer += piece;
    }
    // Pruning goes by pages, and takes an answer's first piece before its other rows.
    return answer === undefined || answer === IN_PIECES ? undefined : { value: JSON.parse(answer) };
  }

  saveAnswer(request: string, answer: string, at: Instant): void {
    this.connection.run('INSERT OR REPLACE INTO answers VALUES (?, ?, ?)', request, answer, at);
  }

  withKey(board: string, key: string): KeyedRequest | undefined {
    const sql = 'SELECT key, card, hash FROM keyed_requests WHERE board = ? AND key = ?';
    return this.connection.get(sql, board, key);
  }

  saveKeyed(board: string, { key, card, hash }: KeyedRequest): void {
    const sql = 'INSERT OR REPLACE INTO keyed_requests VALUES (?, ?, ?, ?)';
    this.connection.run(sql, board, key, card, hash);
  }

  pruning(now: Instant): Work {
    return deleting(this.connection, {
      table: 'answers',
      where: 'at < ? AND (at < ? OR request NOT LIKE ?)',
      values: [now - KEEP_ANSWERS_S, now - KEEP_KEYED_ANSWERS_S, `${KEYED_REQUEST}%`],
      perPage: ANSWERS_PER_PAGE,
    });
  }
}
