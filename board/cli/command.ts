// The command line front end: words in, text or JSON out.
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { toUtf8 } from '../backings/text-encoding.js';
import type { Command } from '../contract/front.js';
import { parseInput } from '../contract/inputs.js';
import { type Output, errorLine, failure } from '../contract/printing.js';
import { type CommandLine, type Installation, MAX_INPUT_BYTES } from '../contract/protocol.js';
import { flagOf } from '../contract/verb-spec.js';
import { VERB_SUMMARY } from '../contract/verb-summary.js';
import {
  type VerbName,
  commandOf,
  failuresIn,
  helpHint,
  specOf,
  verbNamed,
} from '../contract/verbs.js';
import { type Words, hasFlag, isCommand, splitWords } from '../contract/words.js';
import { STANDARD_INPUT, decodeSource } from '../interchange/source.js';
import { EXIT_CODES, WorkflowError, toWorkflowError } from '../model/errors.js';
import { MAX_TEXT_BYTES } from '../model/limits.js';
import { excerpt } from '../model/text.js';
import { likelyMeant } from '../model/vocabulary.js';
import { readArguments } from './arguments.js';
import { generalHelp, verbHelp } from './help.js';
import { type Completed, printAnswer, warningLines } from './render.js';
import { Style } from './style.js';

function answered(stdout: string): Command {
  return { kind: 'answered', output: { code: 0, stdout, stderr: '' } };
}

function decodeInput(bytes: Buffer): string {
  const { utf8 } = toUtf8(bytes);
  // Input that was cut off at the limit may end in half a character; the size error matters more.
  if (utf8.length > MAX_TEXT_BYTES || isUtf8(utf8)) return utf8.toString();
  throw new WorkflowError('usage', 'standard input is not UTF-8 text', 'Convert it with iconv.');
}

/** In base64, this still fits in a request. */
const MAX_PIPED_FILE_BYTES = 10 * 1024 * 1024;

function decodeFile(bytes: Buffer): string {
  // An older client stops reading at its own limit, whatever it is asked for.
  if (bytes.length <= MAX_PIPED_FILE_BYTES && bytes.length !== MAX_INPUT_BYTES)
    return decodeSource(STANDARD_INPUT, bytes).text;
  const message = 'standard input is over the limit of 10 MiB';
  throw new WorkflowError('over_limit', message, 'Save it as a file, and name that.');
}

function invocationOf(name: VerbName, words: Words, call: CommandLine): Command {
  const spec = specOf(name);
  const {
    root: _root,
    board,
    as: actor,
    json = false,
    ...given
  } = readArguments(name, spec, words);
  const [piped, another] = Object.keys(given).filter((key) => given[key] === '-');
  if (another !== undefined) {
    throw new WorkflowError(
      'usage',
      'only one value can be read from standard input',
      helpHint(name),
    );
  }
  if (piped !== undefined) {
    const { pipesFileTo } = spec;
    const upTo = pipesFileTo === undefined ? undefined : MAX_PIPED_FILE_BYTES + 1;
    if (call.stdin === undefined) return { kind: 'need_stdin', upTo };
    const bytes = Buffer.from(call.stdin, 'base64');
    delete given[piped];
    given[pipesFileTo ?? piped] =
      pipesFileTo === undefined ? decodeInput(bytes) : decodeFile(bytes);
  }
  if (!json) Object.assign(given, spec.plainInput);
  if (call.resume !== undefined) {
    given['after'] = call.resume;
    // Only the first part of a stream waits for a fetch.
    delete given['fresh'];
  }
  const wordFor = (key: string = name): string =>
    spec.positionals.includes(key) ? `the ${key}` : `--${flagOf(key)}`;
  const input = parseInput<object>(spec.input, given, wordFor, helpHint(name));
  return {
    kind: 'invoke',
    invocation: { name, input, board, actor },
    succeeded(value, warnings): Output {
      const errors = failuresIn(name, value);
      const code = errors.reduce((worst, error) => Math.max(worst, EXIT_CODES[error.code]), 0);
      const style = new Style(call.terminal);
      const printed = printAnswer({ name, input, value, warnings, json, style } as Completed);
      return { ...printed, code, stderr: printed.stderr + errors.map(errorLine).join('') };
    },
    failed(error, warnings): Output {
      const cause = toWorkflowError(error);
      const output = failure(cause.toJSON(), json);
      const others = warnings.filter((warning) => warning !== cause.message);
      return { ...output, stderr: warningLines(others) + output.stderr };
    },
  };
}

async function interpret(
  words: Words,
  call: CommandLine,
  { version, dist }: Installation,
): Promise<Command> {
  if (hasFlag(words, 'version')) return answered(`${version.release}\n`);
  const { group, verb, positionals } = words;
  const asksForHelp = verb === 'help' || group === 'help' || hasFlag(words, 'help');
  const typed = [group, verb, positionals[0]].filter((each, at) => at > 1 || each !== 'help');
  // `supercode help create` leaves the command out.
  if (group === 'help' && !isCommand(verb)) typed.unshift('workflow');
  const [command = 'workflow', word] = typed;
  if (!isCommand(command)) {
    const meant = `supercode ${likelyMeant(command, VERB_SUMMARY.commands) ?? 'workflow'}`;
    const missing = commandOf(command);
    const hint = missing
      ? `Type \`supercode ${missing} ${command}\` in place of \`supercode ${command}\`.`
      : `Verbs follow \`${meant}\`; run \`${meant} --help\` for the list.`;
    throw new WorkflowError('usage', `"${excerpt(command)}" is not a command`, hint);
  }
  if (word !== undefined) {
    const name = verbNamed(command === 'message' ? `message ${word}` : word);
    return asksForHelp ? answered(await verbHelp(name)) : invocationOf(name, words, call);
  }
  const help = generalHelp(command, hasFlag(words, 'all'), join(dist, '../docs/README.md'));
  if (asksForHelp) return answered(help);
  const missing = new WorkflowError('usage', 'no verb was given', 'Choose one of those above.');
  const output = failure(missing.toJSON(), hasFlag(words, 'json'));
  return { kind: 'answered', output: { ...output, stderr: `${help}\n${output.stderr}` } };
}

export async function parseCommand(
  call: CommandLine,
  installation: Installation,
): Promise<Command> {
  const words = splitWords(call.argv);
  try {
    return await interpret(words, call, installation);
  } catch (error) {
    if (!(error instanceof WorkflowError)) throw error;
    return { kind: 'answered', output: failure(error.toJSON(), hasFlag(words, 'json')) };
  }
}
