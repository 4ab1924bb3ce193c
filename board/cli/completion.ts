// The `completion` verb: prints a shell's script, or the candidates that the script asks for.
import { type Client, connectWith } from '../client/typed-client.js';
import type { Launch } from '../contract/front.js';
import type { BoardJson } from '../contract/home-verbs.js';
import { inertLine } from '../contract/printing.js';
import type { BriefCardJson } from '../contract/results.js';
import { flagOf, parametersOf } from '../contract/verb-spec.js';
import { VERB_SUMMARY } from '../contract/verb-summary.js';
import {
  type Results,
  VERB_NAMES,
  type VerbName,
  specOf,
  valueSchemasOf,
  wordsOf,
} from '../contract/verbs.js';
import { type Words, hasFlag, isSwitch, splitWords } from '../contract/words.js';
import { WorkflowError } from '../model/errors.js';
import { WORKFLOW_STATUSES } from '../model/status.js';
import { GLOBAL_FLAGS } from './arguments.js';
import { queries } from './completion-query.js';
import { type Candidate, SHELLS, readTyped } from './completion-shells.js';

/** The parameter whose value is being completed. */
interface Wanted {
  readonly verb: VerbName | undefined;
  readonly key: string;
  /** What is typed of the value so far. */
  readonly start: string;
  /** Asks the owner, or gives nothing if that cannot be done. */
  ask(question: (client: Client) => Promise<Candidate[]>): Promise<Candidate[]>;
}

const CARD_KEYS = ['id', 'ids', 'parent', 'child', 'on', 'subtask_of', 'milestone'];
const QUERY_KEYS = ['where', 'query'];
const NAME_KEYS = ['as', 'assignee', 'reviewer', 'name', 'to'];

function startsLike(word: string, start: string): boolean {
  return word.toLowerCase().startsWith(start.toLowerCase());
}

function plain(words: readonly string[]): Candidate[] {
  return words.map((word) => ({ word }));
}

function namesOf({ id, readable_id: readable, subtask_of: parent, key }: BriefCardJson): string[] {
  return [id, readable, parent && key && `${parent}:${key}`].flatMap((name) => name ?? []);
}

async function cards(client: Client, { verb, start }: Wanted): Promise<Candidate[]> {
  const wantsClosed = verb !== undefined && specOf(verb).takesClosedCards === true;
  const all = await client.call('list', { archived: wantsClosed, brief: true });
  const rank = ({ status, subtask_of: parent }: BriefCardJson): number =>
    (['done', 'archived'].includes(status) === wantsClosed ? 0 : 2) + (parent === null ? 0 : 1);
  return all
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((card) => {
      const word = namesOf(card).find((name) => startsLike(name, start));
      return word === undefined ? [] : [{ word, about: `[${card.status}] ${card.title}` }];
    });
}

async function messages(client: Client): Promise<Candidate[]> {
  const letters = await client.call('message inbox', { limit: 200 });
  return letters.map(({ envelope: { id, from, subject, body } }) => ({
    word: id,
    about: `${from}: ${subject ?? body}`,
  }));
}

async function boards(client: Client): Promise<Candidate[]> {
  return plain(((await client.call('boards')) as BoardJson[]).map(({ slug }) => slug));
}

async function views(client: Client): Promise<Candidate[]> {
  return (await client.call('views')).map(({ name, query }) => ({ word: name, about: query }));
}

async function names(client: Client): Promise<Candidate[]> {
  const { assignees } = await client.call('board', { limit: 0 });
  const agents = await client.call('message agents');
  return plain([...assignees, ...agents.map(({ name }) => name)]);
}

async function valuesFor(wanted: Wanted): Promise<Candidate[]> {
  const { verb, key } = wanted;
  if (key === 'board' || key === 'slug') return wanted.ask(boards);
  if (verb === undefined) return key === 'as' ? wanted.ask(names) : [];
  const schema = valueSchemasOf(verb)[key];
  const choices = schema?.enum ?? schema?.examples;
  if (choices) return plain(choices.map(String));
  if (QUERY_KEYS.includes(key)) return wanted.ask((client) => queries(client, wanted.start));
  if (key === 'view') return wanted.ask(views);
  if (NAME_KEYS.includes(key)) return wanted.ask(names);
  if (wordsOf(verb).command === 'message') {
    return key === 'id' && verb !== 'message send' ? wanted.ask(messages) : [];
  }
  if (CARD_KEYS.includes(key)) return wanted.ask((client) => cards(client, wanted));
  if (!['label', 'lane', 'status'].includes(key)) return [];
  const onBoard = await wanted.ask(async (client) => {
    const { labels, lanes } = await client.call('board', { limit: 0 });
    return plain(key === 'label' ? labels : lanes.map(({ name }) => name));
  });
  if (key !== 'status') return onBoard;
  const statuses = [...WORKFLOW_STATUSES, 'blocked', 'archived'];
  const own = onBoard.filter(({ word }) => !statuses.includes(word.toLowerCase()));
  return [...plain(statuses), ...own];
}

/** A path with its `~` and its exported variables filled in. */
function expandedPath(path: string, env: NodeJS.ProcessEnv): string {
  return path
    .replace(/^~(?=\/|$)/, '$HOME')
    .replaceAll(
      /\$\{(\w+)\}|\$(\w+)/g,
      (all, braced?: string, bare?: string) => env[braced ?? bare ?? ''] ?? all,
    );
}

const MOST_CANDIDATES = 200;
const PATH_KEYS = ['root', 'document', 'folder', 'base', 'ours', 'theirs', 'path'];

/** What stands at the cursor: one of some known words, or the value of a parameter. */
type Slot = { readonly lead: string } & ({ known: Candidate[] } | { key: string });

function verbsOf(command: string | undefined): VerbName[] {
  return VERB_NAMES.filter((name) => wordsOf(name).command === command && !specOf(name).isInternal);
}

function verbIn({ group, verb = '' }: Words): VerbName | undefined {
  return verbsOf(group).find(
    (name) => wordsOf(name).word === verb || specOf(name).aliases?.includes(verb),
  );
}

function flagsLeft(verb: VerbName | undefined, words: Words): Candidate[] {
  const own = (verb ? parametersOf(specOf(verb)) : [])
    .filter(
      ({ key, kind, isPositional }) =>
        !isPositional && (kind === 'values' || !hasFlag(words, flagOf(key))),
    )
    .map(({ key, description }) => ({ word: `--${flagOf(key)}`, about: description }));
  const shared = Object.entries(GLOBAL_FLAGS)
    .filter(([flag]) => !hasFlag(words, flag))
    .map(([flag, { describe }]) => ({ word: `--${flag}`, about: describe }));
  return [...own, ...shared, { word: '--help', about: 'show how to call it' }];
}

function keyOfFlag(flag: string): string {
  return GLOBAL_FLAGS.as.alias.some((alias) => alias === flag) ? 'as' : flag.replaceAll('-', '_');
}

function slotAt(before: readonly string[], last: string): Slot {
  const words = splitWords(before);
  const verb = verbIn(words);
  const [flag, value] = words.flags.at(-1) ?? [];
  if (flag && value === null && !isSwitch(flag)) return { lead: '', key: keyOfFlag(flag) };
  const takesFlags = !before.includes('--');
  const [lead, joined] = /^--([\w-]+)=/.exec(last) ?? [];
  if (takesFlags && lead && joined) return { lead, key: keyOfFlag(joined) };
  const flags = { lead: '', known: takesFlags ? flagsLeft(verb, words) : [] };
  if (takesFlags && last.startsWith('-')) return flags;
  if (words.group === undefined)
    return { lead: '', known: VERB_SUMMARY.commands.map((word) => ({ word })) };
  if (words.verb === undefined || (words.verb === 'help' && words.positionals.length === 0)) {
    const known = verbsOf(words.group).map((name) => ({
      word: wordsOf(name).word,
      about: specOf(name).summary,
    }));
    return { lead: '', known };
  }
  const slots = (verb ? parametersOf(specOf(verb)) : []).filter(({ isPositional }) => isPositional);
  const repeated = slots.find(({ kind }) => kind === 'values');
  const slot = slots[words.positionals.length] ?? repeated;
  return slot ? { lead: '', key: slot.key } : flags;
}

/** Asks the board that the line names. */
function askerFor({ installation, options }: Launch<'completion'>, words: Words): Wanted['ask'] {
  const given = (key: string): string | undefined =>
    words.flags.findLast(([flag]) => keyOfFlag(flag) === key)?.[1] ?? undefined;
  const root = given('root');
  return async (question) => {
    try {
      const client = await connectWith(installation, {
        cwd: options.cwd,
        root: root === undefined ? options.root : expandedPath(root, process.env),
        board: given('board') ?? options.board,
        actor: given('as') ?? options.actor,
      });
      return await question(client).finally(() => client.close());
    } catch (error) {
      // The command itself will say what is wrong, such as that there is no board.
      if (error instanceof WorkflowError) return [];
      throw error;
    }
  };
}

function narrowed(candidates: readonly Candidate[], start: string): Candidate[] {
  // A word with a control character could not be passed on as it is.
  const like = candidates.filter(({ word }) => startsLike(word, start) && inertLine(word) === word);
  const exact = like.filter(({ word }) => word.startsWith(start));
  const all = [...new Map((exact.length > 0 ? exact : like).map((c) => [c.word, c])).values()];
  // A shell inserts the candidates' common prefix. Keeping the first and last keeps it correct.
  const sorted = all.map(({ word }) => word).toSorted();
  const ends = [sorted[0], sorted.at(-1)];
  return all.filter(({ word }, at) => at < MOST_CANDIDATES || ends.includes(word));
}

export async function complete(launch: Launch<'completion'>): Promise<Results['completion']> {
  const { words: passed = [] } = launch.input;
  const shell = SHELLS[launch.input.shell];
  if (passed[0] === undefined) return { lines: shell.script.split('\n') };
  const { words: typed, last } = readTyped(passed[0]);
  const before = typed.slice(1);
  const words = splitWords(before);
  const slot = slotAt(before, last);
  if ('key' in slot && PATH_KEYS.includes(slot.key)) return { lines: ['paths'] };
  const start = last.slice(slot.lead.length);
  const wanted = { verb: verbIn(words), start, ask: askerFor(launch, words) };
  const candidates = 'known' in slot ? slot.known : await valuesFor({ ...wanted, key: slot.key });
  const fresh = candidates.filter(({ word }) => !words.positionals.includes(word));
  return { lines: ['words', ...shell.format(narrowed(fresh, start), slot.lead, passed)] };
}
