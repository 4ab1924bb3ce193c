// Tells flags from text in a command line. The thin client and the parser must agree on this.

/** The flags that take no value; a test holds this to the verb table. */
export const SWITCHES: ReadonlySet<string> = new Set([
  'all',
  'archived',
  'brief',
  'commit',
  'dismiss',
  'done',
  'dry-run',
  'firm',
  'follow',
  'force',
  'help',
  'install',
  'is-milestone',
  'json',
  'mine',
  'needs-reply',
  'no-commit',
  'no-open',
  'no-start',
  'once',
  'top-level',
  'triage',
  'verbose',
  'version',
  'wait',
  'watch',
]);

/** The words that can follow `supercode`. */
export const COMMANDS = ['workflow', 'message'] as const;
export type CommandName = (typeof COMMANDS)[number];

export function isCommand(word: string | undefined): word is CommandName {
  return COMMANDS.some((command) => command === word);
}

const FLAG = /^--([a-zA-Z][\w-]*)(?:=(.*))?$/s;

export interface Words {
  /** One of `COMMANDS`, unless it is mistyped. */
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
    else flags.push([name, value ?? (SWITCHES.has(name) ? null : (rest.next().value ?? null))]);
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
