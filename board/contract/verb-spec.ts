import { type Input, flag, line } from './inputs.js';
import * as z from 'zod';
import type { ErrorJson } from '../model/errors.js';
import type { CardJson, CardResult } from './results.js';

/**
 * Where a verb runs, which decides what its handler is given. `read` and `write` get one board at
 * one moment. `board` and `home` get the owner's services, and read and write for themselves.
 * `caller` runs in the caller's process, and so does `either` when no owner is up.
 */
export type Place = 'read' | 'write' | 'board' | 'home' | 'either' | 'caller';

/** The front ends that serve only the verbs that name them. */
export type Server = 'mcp' | 'web';

/** What a verb answers. A `stream` comes in parts, each with a cursor for the next call. */
export interface AnswerSpec<T = never, Kind extends string = string> {
  readonly kind: Kind;
  /** For cards: what plain output says was done to them. */
  readonly action?: string;
  /** The failures that an answer holds, which decide the exit code. */
  readonly failuresIn?: (answer: T) => ErrorJson[];
}

export function oneCard(action: string): AnswerSpec<CardJson, 'card'> {
  return { kind: 'card', action };
}

export function eachCard(action: string): AnswerSpec<CardResult[], 'card'> {
  const failuresIn = (results: CardResult[]): ErrorJson[] =>
    results.flatMap((result) => ('error' in result ? [result.error] : []));
  return { kind: 'card', action, failuresIn };
}

export function answerOf<T>(failuresIn?: (answer: T) => ErrorJson[]): AnswerSpec<T, 'other'> {
  return { kind: 'other', failuresIn };
}

export function streamOf<T>(): AnswerSpec<T, 'stream'> {
  return { kind: 'stream' };
}

/** Optional properties that change how a verb is run or shown. */
interface Traits {
  /** Its place, from 1, among the dozen verbs that `--help` shows first. */
  readonly everyday?: number;
  /** It changes nothing. A `read` verb need not say so. */
  readonly isReadOnly?: true;
  /** Only our own programs call it, so it is never suggested. */
  readonly isInternal?: true;
  /** It changes nothing without this flag, and MCP serves it without. */
  readonly writesOnlyWith?: string;
  /** A read whose answer depends on who asks, even without `--mine` or `--where`. */
  readonly dependsOnCaller?: true;
  /** It waits on purpose, as every stream does, so a long call is not logged as slow. */
  readonly waits?: true;
  /** It can move a card into or out of the archive, so it shares its write with no other verb. */
  readonly archives?: true;
  /** It changes the board's settings, which shares a write with no other verb either. */
  readonly writesAlone?: true;
  /** It acts on the last save, so that must have been judged first. */
  readonly reversesSaves?: true;
  /** It is meant for cards that are closed. */
  readonly takesClosedCards?: true;
  /** It is meant to end another's claim, so doing that prints no warning. */
  readonly endsClaims?: true;
  /** Its answer reports this trouble, so no warning repeats it. */
  readonly reports?: 'problems' | 'publishing';
  /** Its answer is a list that `limit` cuts, and MCP gives that a default. */
  readonly isPaged?: true;
  /** Input that the command line adds when it prints no JSON. */
  readonly plainInput?: Readonly<Record<string, unknown>>;
  /** On a terminal it draws over its last answer, and again when the size changes. */
  readonly redraws?: true;
  /** On a terminal its plain answer goes through git's pager. */
  readonly usesPager?: true;
  /** Its `-` stands for a whole file, whose text goes to this key and may be large. */
  readonly pipesFileTo?: string;
  /** An `either` verb that begins in the caller's process, so that it outlasts an owner's failure. */
  readonly startsInCaller?: true;
  /** It makes the home if there is none: always, or with this first argument. */
  readonly makesHome?: true | string;
}

/** One verb. The command line, the owner, MCP, the page and the reference all read this. */
export interface VerbSpec<
  Shape extends z.ZodRawShape = z.ZodRawShape,
  Answered = AnswerSpec,
  Where extends Place = Place,
  Served extends Server = Server,
> extends Traits {
  readonly summary: string;
  /** What the summary leaves out. */
  readonly details?: string;
  /** The words after `supercode workflow` or `supercode message`. */
  readonly example: string;
  readonly aliases?: readonly string[];
  /** The keys that are given without a flag, in order. By default, the required ones. */
  readonly positionals: readonly string[];
  /** By key, other spellings of its flag. */
  readonly flagAliases?: Readonly<Record<string, readonly string[]>>;
  readonly place: Where;
  readonly servedBy: readonly Served[];
  readonly input: z.ZodObject<Shape, z.core.$strict>;
  readonly answer: Answered;
}

/** `Added` is the input that the declarer adds to the verb's own, if the verb has `Given`. */
type Declare<Where extends Place, Added = unknown, Given = unknown> = <
  Shape extends z.ZodRawShape,
  Answered,
  Served extends Server = never,
>(
  about: Omit<VerbSpec<Shape, Answered, Where, Served>, 'input' | 'place' | 'positionals'> & {
    positionals?: (keyof Shape & string)[];
  } & Given,
  shape: Shape,
) => VerbSpec<Shape & Added, Answered, Where, Served>;

function declarer<Where extends Place>(place: Where): Declare<Where> {
  return (about, shape) => {
    const required = Object.keys(shape).filter((key) => !(shape[key] instanceof z.ZodOptional));
    return { positionals: required, ...about, place, input: z.strictObject(shape) };
  };
}

const GUARD = { if_revision: optional(line, 'refuse unless the card still has this revision') };

/** Every read of one board takes this. A verb that reads the whole home lists it itself. */
export const FRESH = { fresh: optional(flag, 'fetch and merge first') };

export const PAST_LIMIT = optional(flag, "pass a lane's limit");

export const readVerb: Declare<'read', typeof FRESH> = (about, shape) =>
  declarer('read')(about, { ...shape, ...FRESH });
export const writeVerb: Declare<'write'> = declarer('write');
/** A write to cards that exist already. Each such verb takes `--if-revision`. */
export const cardVerb: Declare<'write', typeof GUARD> = (about, shape) =>
  writeVerb(about, { ...shape, ...GUARD });
export const boardVerb = ((about, shape) =>
  declarer('board')(
    about,
    about.isReadOnly ? { ...shape, ...FRESH } : shape,
  )) as Declare<'board'> as Declare<'board', typeof FRESH, { isReadOnly: true }> & Declare<'board'>;
export const homeVerb: Declare<'home'> = declarer('home');
export const eitherVerb: Declare<'either'> = declarer('either');
export const callerVerb: Declare<'caller'> = declarer('caller');

export function optional<Out, In>(
  kind: Input<Out, In>,
  description: string,
): z.ZodOptional<Input<Out, In>> {
  return kind.optional().describe(description);
}

export interface Parameter {
  readonly key: string;
  readonly description: string;
  readonly kind: 'flag' | 'value' | 'values';
  readonly isRequired: boolean;
  readonly isPositional: boolean;
  /** Other spellings of its flag. */
  readonly aliases: readonly string[];
}

const parameters = new WeakMap<VerbSpec, readonly Parameter[]>();

export function parametersOf(spec: VerbSpec): readonly Parameter[] {
  const known = parameters.get(spec) ?? readParameters(spec);
  parameters.set(spec, known);
  return known;
}

function readParameters(spec: VerbSpec): Parameter[] {
  return Object.entries(spec.input.shape).map(([key, schema]) => {
    const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
    return {
      key,
      description: z.globalRegistry.get(schema)?.description ?? '',
      kind:
        inner instanceof z.ZodBoolean ? 'flag' : inner instanceof z.ZodArray ? 'values' : 'value',
      isRequired: inner === schema,
      isPositional: spec.positionals.includes(key),
      aliases: spec.flagAliases?.[key] ?? [],
    };
  });
}

export function flagOf(key: string): string {
  return key.replaceAll('_', '-');
}

/** `complete <ids..>`, `claim [id]`. */
export function synopsisOf(name: string, spec: VerbSpec): string {
  const slots = parametersOf(spec)
    .filter(({ isPositional }) => isPositional)
    .map(({ key, kind, isRequired }) => {
      const slot = kind === 'values' ? `${key}..` : key;
      return isRequired ? `<${slot}>` : `[${slot}]`;
    });
  return [name, ...slots].join(' ');
}
