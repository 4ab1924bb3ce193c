// A board in real files, served by an owner's parts in this process.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { QUIET_MS } from '../../board/backings/backing.js';
import { type VerbName, specOf } from '../../board/contract/verbs.js';
import { settleIntents } from '../../board/held/intents.js';
import { Intake } from '../../board/held/take-in.js';
import { DEFAULT_BOARD, Home } from '../../board/home/paths.js';
import { LifeCycle, type Parts, assemble } from '../../board/owner/parts.js';
import { runVerb } from '../../board/verbs/run-verb.js';
import { DOCUMENT, Store } from '../backings/merge/stores.js';
import { CHECKOUT } from '../support/project.js';
import type { Layout } from './board-text.js';

// A save that looks half done is left alone for a while. Skipping that time saves most of a run.
let skippedMs = 0;
const realNow = performance.now.bind(performance);
performance.now = () => realNow() + skippedMs;

export class LocalOwner {
  /** What went wrong in the background, where no caller is told. */
  readonly failures: string[] = [];
  private running: { lifeCycle: LifeCycle; parts: Parts } | undefined;

  constructor(
    private readonly root: string,
    private readonly layout: Layout,
  ) {
    mkdirSync(join(root, '.supercode/kanban'), { recursive: true });
    const settings = JSON.stringify({ document: '../../BOARD.md', layout });
    writeFileSync(join(root, '.supercode/kanban/ztrack.json'), settings);
  }

  start(): void {
    const failure = (name: string, error: unknown) =>
      void this.failures.push(`${name}: ${String(error)}`);
    const log = { line() {}, step: <T>(_: string, work: () => T) => work(), failure };
    const lifeCycle = new LifeCycle(failure);
    const home = new Home(join(this.root, '.supercode'));
    const parts = assemble(home, log, join(CHECKOUT, 'dist'), lifeCycle, () =>
      Promise.reject(new Error('no runner calls this owner')),
    );
    this.running = { lifeCycle, parts };
    settleIntents(parts.state);
    lifeCycle.start();
  }

  async stop(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    await running?.lifeCycle.close();
    running?.parts.state.close();
  }

  /** The document and its archive, under the paths that `Store` gives them. */
  files(): Store {
    const names = readdirSync(this.root).filter((name) => /^BOARD.*\.md$/.test(name));
    const read = (name: string) => readFileSync(join(this.root, name));
    return new Store(this.layout, new Map(names.map((n) => [join(dirname(DOCUMENT), n), read(n)])));
  }

  save(text: string, isByRename: boolean): void {
    const path = join(this.root, 'BOARD.md');
    writeFileSync(isByRename ? `${path}.new` : path, text);
    if (isByRename) renameSync(`${path}.new`, path);
  }

  /** Runs a verb as an agent, or with no name as the person. */
  async call(verb: VerbName, input = {}, agent?: string, warnings: string[] = []): Promise<any> {
    const { parts } = this.running!;
    const never = new AbortController().signal;
    const services = {
      ...parts,
      leaving: never,
      leave() {},
      describeOwner: () => ({ pid: process.pid, version: '0', epoch: 0, foreground: true }),
    };
    const caller = {
      requestId: randomUUID(),
      cwd: this.root,
      namedHome: false,
      board: undefined,
      isAtTerminal: false,
      zone: undefined,
      hungUp: never,
      run: undefined,
      isNamed: agent !== undefined,
      actor: async () => agent ?? 'pat',
      usualActor: async () => 'pat',
      warn: (line: string) => void warnings.push(line),
      progress() {},
    };
    return runVerb(services, caller, verb, specOf(verb).input.parse(input));
  }

  /** Lets the owner deal with a save, and gives the warnings that its next callers got. */
  async settle(): Promise<string[]> {
    const warnings: string[] = [];
    await this.call('list', { brief: true }, undefined, warnings);
    skippedMs += QUIET_MS + 1;
    await this.call('check', {}, undefined, warnings);
    await this.call('list', { brief: true }, undefined, warnings);
    return [...new Set(warnings)];
  }

  /** Merges another clone's change, as a pull does. */
  async takeIn(base: Store, incoming: Store): Promise<void> {
    const { parts } = this.running!;
    const onDisk = ({ files }: Store) =>
      new Map([...files].map(([path, bytes]) => [join(this.root, basename(path)), bytes]));
    const intake = new Intake(parts.boards.board(DEFAULT_BOARD));
    await intake.takeIn(onDisk(base), onDisk(incoming));
  }
}
