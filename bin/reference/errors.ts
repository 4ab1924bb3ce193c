import { ERROR_MEANINGS } from '../../board/model/error-meanings.js';
import { EXIT_CODES, type ErrorCode } from '../../board/model/errors.js';
import { code, fenced, page, table } from './markdown.js';

const EXIT_MEANINGS: Record<0 | (typeof EXIT_CODES)[ErrorCode], string> = {
  0: 'It is done. A write is on disk, fsynced.',
  1: 'It was refused, or something was not found. Nothing was written.',
  2: 'The command line or its input is wrong.',
  3: 'The [owner](owner.md#the-owner), the disk, git or the forge failed. The message says if the outcome is unknown.',
};

export function errorsPage(): string {
  const names = Object.keys(EXIT_CODES) as ErrorCode[];
  return page('Errors', 'board/model/error-meanings.ts', [
    'A call that fails prints the cause and the next step on standard error. With `--json` it also prints an\nerror with a code, which scripts can rely on.',
    fenced('json', '{ "error": { "code": "not_found", "message": "…", "hint": "…" } }'),
    '## Exit statuses',
    table(['Exit', 'Meaning'], Object.entries(EXIT_MEANINGS)),
    '## Error codes',
    'Later releases may add more.',
    table(
      ['Code', 'Exit', 'Meaning'],
      names.map((name) => [code(name), String(EXIT_CODES[name]), ERROR_MEANINGS[name]]),
    ),
  ]);
}
