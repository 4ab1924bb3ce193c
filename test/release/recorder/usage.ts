// Reads a release's verbs, arguments and flags from its help.
import type { CommandRequest } from '../support/command-line.js';
import type { Project } from '../support/project.js';
import type { VerbMove } from './moves.js';

interface Usage {
  /** The command and the verb, then the same with each alias. */
  spellings: string[][];
  positionals: string[];
  flags: string[];
}

export type Usages = Map<string, Usage>;

/** These run until they are stopped, so `serve`, `ui` and `mcp` have tests of their own. */
const SERVERS = ['serve', 'ui', 'mcp'];

const flagsIn = (help = '') =>
  [...help.matchAll(/^ {2}(--[\w-]+(?:, --[\w-]+)*)/gm)].flatMap(([, flags]) => flags!.split(', '));

export async function readUsages(project: Project): Promise<Usages> {
  const usages: Usages = new Map();
  for (const command of ['workflow', 'message']) {
    const [list] = (await project.run([command, '--help', '--all'])).stdout.split('Options:');
    for (const [, word] of list!.matchAll(/^ {2}([a-z-]+) /gm)) {
      const { stdout: help } = await project.run([command, word!, '--help']);
      const aliases = /Also:\s(.*)\./.exec(help)?.[1]!.split(', ') ?? [];
      usages.set(command === 'message' ? `message ${word}` : word!, {
        spellings: [word!, ...aliases].map((each) => [command, each]),
        positionals: help.split('\n')[0]!.match(/(?<=[<[])\w+/g) ?? [],
        flags: flagsIn(help.split('Flags of every verb:')[0]),
      });
    }
  }
  return usages;
}

export function commandFor(
  usages: Usages,
  { verb, input = {}, actor, board, endless }: VerbMove,
): CommandRequest {
  const { spellings, positionals } = usages.get(verb)!;
  const text = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
  const values = (key: string, from: Record<string, unknown>) => [from[key] ?? []].flat().map(text);
  const named: Record<string, unknown> = { ...input, as: actor, board, json: true };
  const flags = Object.keys(named)
    .filter((key) => !positionals.includes(key))
    .flatMap((key) => {
      const flag = `--${key.replaceAll('_', '-')}`;
      return named[key] === true ? [flag] : values(key, named).flatMap((value) => [flag, value]);
    });
  return {
    argv: [...spellings[0]!, ...positionals.flatMap((key) => values(key, input)), ...flags],
    endless,
  };
}

/** The verbs, aliases and flags that none of these command lines has. */
export function unusedIn(usages: Usages, lines: string[][]): string[] {
  return [...usages]
    .filter(([verb]) => !SERVERS.includes(verb))
    .flatMap(([verb, { spellings, flags }]) => {
      const uses = spellings.map(([command, word]) =>
        lines.filter((argv) => argv[0] === command && argv[1] === word),
      );
      return [
        ...spellings.filter((_, at) => uses[at]!.length === 0).map((each) => each.join(' ')),
        ...flags.filter((flag) => !uses.flat(2).includes(flag)).map((flag) => `${verb} ${flag}`),
      ];
    });
}
