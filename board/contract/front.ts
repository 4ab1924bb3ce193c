// The owner is a layer below the front ends and cannot import them. These types join the two.
import type { Output } from './printing.js';
import type { CommandLine, CommandRequest, Installation } from './protocol.js';
import type { Parsed, VerbName } from './verbs.js';

export interface Invocation {
  readonly name: VerbName;
  /** Already checked by the verb's schema. */
  readonly input: object;
  readonly board?: string;
  readonly actor?: string;
}

export type Command =
  /** Help, or a usage error. */
  | { readonly kind: 'answered'; readonly output: Output }
  | { readonly kind: 'need_stdin'; readonly upTo?: number }
  | {
      readonly kind: 'invoke';
      readonly invocation: Invocation;
      succeeded(value: unknown, warnings: readonly string[]): Output;
      failed(error: unknown, warnings: readonly string[]): Output;
    };

export type ParseCommand = (call: CommandLine, installation: Installation) => Promise<Command>;

/** A call that is answered in the caller's own process. It crosses bundles, so it is plain data. */
export interface LocalCall {
  readonly request: CommandRequest;
  readonly homePath: string;
  readonly installation: Installation;
}

/** What `ui`, `mcp`, `runner` and `completion` are started with. Each is a bundle of its own. */
export interface Launch<Name extends VerbName> {
  readonly installation: Installation;
  /** How to connect to the owner. `root` is set only if the caller named the home. */
  readonly options: { cwd: string; root?: string; board?: string; actor?: string };
  readonly json: boolean;
  readonly input: Parsed<Name>;
}
