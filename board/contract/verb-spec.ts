import * as z from 'zod';
import type { Input } from './inputs.js';

/** One verb, as the command line, the typed client and the reference all know it. */
export interface VerbSpec<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly summary: string;
  /** What the summary leaves out. */
  readonly details?: string;
  /** The words after `supercode workflow` or `supercode message`. */
  readonly example: string;
  readonly aliases?: readonly string[];
  /** The keys that are given without a flag, in order. */
  readonly positionals: readonly string[];
  /** Other spellings of flags, each with the key it stands for. */
  readonly flagAliases?: Readonly<Record<string, string>>;
  readonly input: z.ZodObject<Shape, z.core.$strict>;
}

export function verb<Shape extends z.ZodRawShape>(
  about: Omit<VerbSpec, 'input' | 'positionals'> & { positionals?: (keyof Shape & string)[] },
  shape: Shape,
): VerbSpec<Shape> {
  return { positionals: [], ...about, input: z.strictObject(shape) };
}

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
}

export function parametersOf(spec: VerbSpec): Parameter[] {
  return Object.entries(spec.input.shape).map(([key, schema]) => {
    const inner = schema instanceof z.ZodOptional ? schema.unwrap() : schema;
    return {
      key,
      description: z.globalRegistry.get(schema)?.description ?? '',
      kind:
        inner instanceof z.ZodBoolean ? 'flag' : inner instanceof z.ZodArray ? 'values' : 'value',
      isRequired: inner === schema,
      isPositional: spec.positionals.includes(key),
    };
  });
}

export function flagOf(key: string): string {
  return key.replaceAll('_', '-');
}

export function flagAliasesOf({ flagAliases = {} }: VerbSpec, key: string): string[] {
  return Object.keys(flagAliases).filter((alias) => flagAliases[alias] === key);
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
