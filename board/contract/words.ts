// Tells flags from text in a command line. The thin client and the parser must agree on this.
import { VERB_SUMMARY } from './verb-summary.js';
import type { CommandName } from './verbs.js';

export function isSwitch(flag: string): boolean {
  return VERB_SUMMARY.switches.includes(flag);
}

export function isCommand(word: string | undefined): word is CommandName {
  return VERB_SUMMARY.commands.some((command) => command === word);
}

export function makesHome({ verb, positionals }: Words): boolean {
  const given = [verb, positionals[0]];
  return VERB_SUMMARY.makeHome.some((words) => words.every((word, at) => word === given[at]));
}

/** Whether the call is answered in the caller's own process, even with an owner up. */
export function runsInCaller(words: Words): boolean {
  return (
    !isCommand(words.group) ||
    [undefined, 'help', ...VERB_SUMMARY.inCaller].includes(words.verb) ||
    hasFlag(words, 'help') ||
    hasFlag(words, 'version')
  );
}

/** What the native caller, which knows no verb, made of a call. */
interface NativeGuess {
  readonly cwd: string;
  readonly home: string;
  /** What it took for the value of `--root`. */
  readonly root?: string;
}

/** Stands for bytes that are not UTF-8. In a path, they lead Node to another folder than C. */
const REPLACEMENT = '\uFFFD';

/** Whether the Node caller would have sent these words to the same owner. */
export function isGuessedRight(words: Words, { cwd, home, root }: NativeGuess): boolean {
  return (
    !runsInCaller(words) &&
    !makesHome(words) &&
    flagValue(words, 'root') === root &&
    !(cwd + home).includes(REPLACEMENT)
  );
}

const FLAG = /^--([a-zA-Z][\w-]*)(?:=(.*))?$/s;

export interface Words {
  /** A command, unless it is mistyped. */
  readonly group: string | undefined;
  readonly verb: string | undefined;
  readonly positionals: readonly string[];
  /** The value is null for a switch, and for a flag that lacks its value. */
  readonly flags: readonly (readonly [name: string, value: string | null])[];
}

/** Only `--name` and `--name=value` are flags, so `- item`, `---` and `-1` stay text. */
export function splitWords(argv: readonly string[]): Words {
  const plain: string[] = [];
  const flags: [string, string | null][] = [];
  const rest = argv[Symbol.iterator]();
  for (const word of rest) {
    const [, name, value] = (word.startsWith('--') && FLAG.exec(word)) || [];
    if (word === '--') plain.push(...rest);
    else if (word === '-h') flags.push(['help', null]);
    else if (name === undefined) plain.push(word);
    else flags.push([name, value ?? (isSwitch(name) ? null : (rest.next().value ?? null))]);
  }
  const [group, verb, ...positionals] = plain;
  return { group, verb, positionals, flags };
}

export function hasFlag(words: Words, name: string): boolean {
  return words.flags.some(([flag]) => flag === name);
}

export function flagValue(words: Words, name: string): string | undefined {
  return words.flags.findLast(([flag]) => flag === name)?.[1] ?? undefined;
}
