// What the owner needs of the command line, which it is handed rather than imports.
import type { Output } from './printing.js';
import type { CommandLine } from './protocol.js';
import type { VerbName } from './verbs.js';

export interface Invocation {
  readonly name: VerbName;
  /** It has been through the verb's schema. */
  readonly input: object;
  readonly board: string | undefined;
  readonly actor: string | undefined;
}

export type Command =
  /** Help, or a mistake in the words. */
  | { readonly kind: 'answered'; readonly output: Output }
  | { readonly kind: 'need_stdin' }
  | {
      readonly kind: 'invoke';
      readonly invocation: Invocation;
      succeeded(value: unknown, warnings: readonly string[]): Output;
      failed(error: unknown, warnings: readonly string[]): Output;
    };

export type ParseCommand = (call: CommandLine, release: string) => Promise<Command>;
