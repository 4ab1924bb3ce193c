// What goes over the socket. The thin client loads this, so it imports nothing at run time.
import type { ErrorJson } from '../model/errors.js';
import type { Output } from './printing.js';

/** Raise this only for a change that stops an owner from serving older clients. */
export const PROTOCOL = 1;
export const MAX_REQUEST_BYTES: number = 16 * 1024 * 1024;

/** What a client sends of standard input: enough to show that a text is over 1 MiB, even in UTF-16. */
export const MAX_INPUT_BYTES: number = 3 * 1024 * 1024;

export interface Version {
  readonly release: string;
  /** When it was built, which orders two builds of one release. */
  readonly built: number;
  readonly protocol: number;
}

export interface Installation {
  readonly version: Version;
  /** The folder of the built files. */
  readonly dist: string;
}

export interface Terminal {
  /** Whether a person is typing. */
  readonly interactive: boolean;
  readonly color: boolean;
  /** The terminal's width. In a pipe it is COLUMNS, if that is set. */
  readonly columns: number | null;
  /** Set only on a terminal that can be drawn on. */
  readonly rows?: number;
}

export interface CommandLine {
  /** The words after `supercode`. */
  readonly argv: readonly string[];
  readonly terminal: Terminal;
  /** Base64; sent only once the owner has asked for it. */
  readonly stdin?: string;
  /** The `resume` of the previous answer, when a stream goes on. */
  readonly resume?: string;
}

export interface Request {
  /** A request that is sent again with the same id takes effect once. */
  readonly id: string;
  readonly version: Version;
  readonly cwd: string;
  /** Whether the caller named the home, as opposed to finding it. */
  readonly namedHome: boolean;
  readonly board?: string;
  readonly actor?: string;
  /** The run of the worker that is calling. */
  readonly run?: string;
  /** The caller's TZ. */
  readonly zone?: string;
  /** Set if the call began in the native caller. */
  readonly caller?: 'native';
  readonly call: CommandLine | { readonly verb: string; readonly input: unknown };
}

/** A request before the link to the owner gives it an id and a version. */
export type NewRequest = Omit<Request, 'id' | 'version'> & { readonly id?: string };
export type CommandRequest = NewRequest & { readonly call: CommandLine };

export interface Printed extends Omit<Output, 'stdout'> {
  readonly type: 'printed';
  /** The process id of the owner that this call stopped. */
  readonly stopping?: number;
}

/** The final reply to a request. Standard output follows `printed` as its payload. */
export type Answer =
  | Printed
  | { readonly type: 'result'; readonly value: unknown; readonly warnings: readonly string[] }
  | { readonly type: 'error'; readonly error: ErrorJson }
  /** `upTo` asks for more bytes than a text can have. */
  | { readonly type: 'need_stdin'; readonly upTo?: number };

/** `leaving`: nothing was done, so send it to the next owner. `alive`: keep waiting. */
export type Reply = (
  Answer | { readonly type: 'leaving' } | { readonly type: 'alive'; readonly progress?: string }
) & {
  readonly id?: string;
  /** The length of the raw payload after this line. */
  readonly bytes?: number;
};

/** What a starting owner tells the call that started it. */
export type Startup =
  | { readonly type: 'listening' }
  | { readonly type: 'lost_race' }
  | { readonly type: 'error'; readonly error: ErrorJson };

function rankOf({ release, built }: Version): number[] {
  const [major = 0, minor = 0, patch = 0] = release.split('.').map((n) => Number.parseInt(n) || 0);
  return [major, minor, patch, release.includes('-') ? 0 : 1, built];
}

/** A total order, so that two versions never take turns replacing each other. */
export function isNewer(a: Version, b: Version): boolean {
  if (a.release === b.release) return a.built > b.built;
  const other = rankOf(b);
  const differences = rankOf(a).map((part, at) => part - (other[at] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) > 0;
}

const NO_PAYLOAD = Buffer.alloc(0);

/** Cuts a stream into frames: a line of JSON, then as many raw bytes as its `bytes` says. */
export class FrameReader<Frame> {
  /** How many bytes of an incomplete frame are buffered. */
  held: number = 0;
  private chunks: Buffer[] = [];
  private header: { frame: Frame; bytes: number } | null = null;

  constructor(private readonly onFrame: (frame: Frame, payload: Buffer) => void) {}

  /** Throws a SyntaxError on a line that is not JSON. */
  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      const end = this.header ? at + this.header.bytes - this.held : chunk.indexOf(10, at) + 1;
      const isWhole = end > at && end <= chunk.length;
      const piece =
        at === 0 && end === chunk.length ? chunk : chunk.subarray(at, isWhole ? end : undefined);
      at += piece.length;
      this.held += piece.length;
      this.chunks.push(piece);
      if (isWhole) this.take(this.chunks.length > 1 ? Buffer.concat(this.chunks) : piece);
    }
  }

  private take(whole: Buffer): void {
    const { header } = this;
    this.header = null;
    this.chunks = [];
    this.held = 0;
    if (header) return this.onFrame(header.frame, whole);
    const frame = JSON.parse(whole.toString()) as Frame & { bytes?: unknown };
    const bytes = frame?.bytes;
    if (typeof bytes === 'number' && bytes > 0) this.header = { frame, bytes: Math.ceil(bytes) };
    else this.onFrame(frame, NO_PAYLOAD);
  }
}
