// Reads a YAML file of settings by a schema, and says on which line a value or a fault is.
import type * as z from 'zod';
import { messageOf } from '../../model/errors.js';
import { excerpt } from '../../model/text.js';
import { toUtf8 } from '../text-encoding.js';
import loadYaml from './load-yaml.cjs';

export interface Fault {
  readonly problem: string;
  readonly line: number;
}

/** The keys and list positions that lead to a value. */
export type Path = readonly PropertyKey[];

export interface YamlReading<T> {
  readonly value: T;
  /** The line of the value's key, or of as much of the path as the file has. */
  readonly lineOf: (path: Path) => number;
  /** In the file's order, which an object does not keep for keys that are numbers. */
  readonly keysAt: (path: Path) => string[];
  readonly faultAt: (path: Path, cause: string) => Fault;
}

/** A file's text, whatever encoding, line ends and spaces its editor gave it. */
export function yamlTextOf(bytes: Buffer): string {
  return toUtf8(bytes)
    .utf8.toString()
    .replace(/^\uFEFF/, '')
    .replaceAll(/\r\n?/g, '\n')
    .replaceAll(/^[ \u00a0]+|(?<=:)\u00a0/gm, (spaces) => ' '.repeat(spaces.length));
}

/** A fault's message, followed by what is done about it. */
export function withOutcome(cause: string, outcome: string): string {
  return cause.endsWith('?')
    ? `${cause} ${outcome.charAt(0).toUpperCase()}${outcome.slice(1)}`
    : `${cause}; ${outcome}`;
}

/** The items of a list, and the values under `textKeys`, are text as written: `true` and `010` too. */
export function readYaml<T>(
  text: string,
  schema: z.ZodType<T>,
  textKeys: readonly string[] = [],
): YamlReading<T> | Fault {
  const { LineCounter, isMap, isNode, isPair, isScalar, isSeq, parseDocument, visit } = loadYaml();
  const lineCounter = new LineCounter();
  const options = { lineCounter, prettyErrors: false, merge: true, stringKeys: true };
  const document = parseDocument(text, options);
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line || 1;
  const [error] = document.errors;
  if (error) return { problem: `not valid YAML: ${error.message}`, line: lineAt(error.pos[0]) };
  let aliasAt: number | undefined;
  visit(document, {
    Alias(_key, node) {
      if (!node.resolve(document)) aliasAt ??= node.range?.[0];
    },
    Scalar(_key, node, path) {
      const owner = path.at(-3);
      const isText = isPair(owner) && textKeys.includes(String(owner.key));
      if (isText || isSeq(path.at(-1))) node.value = node.source ?? node.value;
    },
  });
  let given: unknown;
  try {
    given = document.toJS();
  } catch (unresolved) {
    return { problem: `not valid YAML: ${messageOf(unresolved)}`, line: lineAt(aliasAt ?? 0) };
  }
  const keyNodesAt = (path: Path): { value: unknown; range?: readonly number[] | null }[] => {
    const map = document.getIn(path, true);
    return isMap(map) ? map.items.flatMap(({ key }) => (isScalar(key) ? key : [])) : [];
  };
  const lineOf = (path: Path): number => {
    if (path.length === 0) return 1;
    const above = path.slice(0, -1);
    const node = document.getIn(path, true);
    const key = keyNodesAt(above).find(({ value }) => value === path.at(-1));
    const offset = (key ?? (isNode(node) ? node : undefined))?.range?.[0];
    return offset === undefined ? lineOf(above) : lineAt(offset);
  };
  const faultAt = (path: Path, cause: string): Fault => {
    const place = path.map((key) => excerpt(String(key))).join('.') || 'the file';
    return { problem: `${place}: ${cause}`, line: lineOf(path) };
  };
  const parsed = schema.safeParse(given);
  if (parsed.success) {
    const keysAt = (path: Path): string[] => keyNodesAt(path).map(({ value }) => String(value));
    return { value: parsed.data, lineOf, keysAt, faultAt };
  }
  // The cause is reported first: a later format has unknown keys, and a misspelled key leaves one missing.
  const { issues } = parsed.error;
  const issue =
    issues.find(({ path }) => path[0] === 'format') ??
    issues.find(({ code }) => code === 'unrecognized_keys') ??
    issues[0];
  const unknownKey = issue && 'keys' in issue ? issue.keys.slice(0, 1) : [];
  return faultAt([...(issue?.path ?? []), ...unknownKey], issue?.message ?? '');
}
