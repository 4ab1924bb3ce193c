// A board's workflow file. After a bad edit the last good one stays in use, even after a restart.
import { basename, dirname, join } from 'node:path';
import { type FileContents, type Source } from '../backings/backing.js';
import { saveFile } from '../backings/durable.js';
import { HalfSave } from '../backings/half-save.js';
import { TrackedFile } from '../backings/tracked-file.js';
import { type Found, lookAt } from '../backings/workflow-file/look.js';
import { realPlaceOf } from '../backings/workflow-file/place.js';
import { type WorkflowReading, readWorkflow } from '../backings/workflow-file/read-workflow.js';
import { workflowSchema } from '../backings/workflow-file/schema.js';
import { withOutcome, yamlTextOf } from '../backings/yaml/read-yaml.js';
import { jsonSchemaText } from '../backings/yaml/values.js';
import { type Content, joined } from '../model/content.js';
import { type Lane, laneCalled } from '../model/lanes.js';
import type { Problem } from '../model/problems.js';
import type { LocalState } from '../state/local-state.js';
import { RecordSet } from '../state/records.js';
import { type Definition, NO_DEFINITION } from '../workflow/definition.js';
import type { Resources } from './resources.js';

const SCHEMA_NAME = 'workflow.schema.json';
const NO_FILE: WorkflowReading = { definition: NO_DEFINITION, doubts: [], conflictLine: 0 };

interface Kept {
  /** The file's name, which changes with the board's store. */
  readonly name: string;
  /** The last good text; null once the file is deleted. */
  readonly text: string | null;
  /** The lanes that have left the file since the last write. Their cards keep their statuses. */
  readonly former: readonly Lane[];
}

/** By board. */
export function keptWorkflows(state: LocalState): RecordSet<Kept> {
  return new RecordSet(state, 'workflow');
}

function readingOf(text: string | null): WorkflowReading {
  const reading = text === null ? NO_FILE : readWorkflow(text);
  return 'definition' in reading ? reading : NO_FILE;
}

export class WorkflowFile implements Source {
  /** A copy for editors. It is in the home, so that a path to it is the same in every clone. */
  readonly schemaPath: string;
  private readonly file: TrackedFile;
  private found: Found | undefined;
  private kept: Kept;
  private reading = NO_FILE;
  private fault: Problem | null = null;
  private readonly missing = new HalfSave();
  /** What git has yet to be given. A bad file is not published, and an empty list deletes it. */
  private unpublished: Content | null = null;

  constructor(
    readonly path: string,
    private readonly slug: string,
    private readonly resources: Pick<Resources, 'state' | 'log'>,
  ) {
    const { state } = resources;
    this.schemaPath = join(dirname(state.path), SCHEMA_NAME);
    this.file = new TrackedFile(path);
    const [kept, name] = [keptWorkflows(state).get(slug), basename(path)];
    this.kept = kept?.name === name ? kept : { name, text: null, former: [] };
  }

  get definition(): Definition {
    return this.reading.definition;
  }

  get formerLanes(): readonly Lane[] {
    return this.kept.former;
  }

  /** Null if there is no file, or it cannot be read. */
  get content(): Content | null {
    return typeof this.found === 'object' ? this.found : null;
  }

  /** What every call warns of: the file is not in use, or a merge has dropped a change from it. */
  get problem(): Problem | null {
    const { conflictLine: line } = this.reading;
    if (this.fault || line === 0) return this.fault;
    const message = 'a change gave way to one from another clone; redo it, or delete this comment';
    return { code: 'workflow_conflict', severity: 'warning', message, path: this.path, line };
  }

  problems(): Problem[] {
    const { problem, path } = this;
    const doubts = (this.fault ? [] : this.reading.doubts).map(({ problem: message, line }) => {
      return { code: 'odd_rule', severity: 'warning', message, path, line } as const;
    });
    return problem ? [problem, ...doubts] : doubts;
  }

  /** Milliseconds to wait, since an editor that saves by rename leaves no file for a moment. */
  unsteadyFor(): number {
    return this.missing.leftMs();
  }

  concerns(name: string): boolean {
    return name === this.kept.name;
  }

  owns(realPath: string): boolean {
    return this.concerns(basename(realPath)) && realPath === realPlaceOf(this.path);
  }

  refresh(suspect: boolean): boolean {
    const found = lookAt(this.file, suspect);
    this.missing.note(found === null && !!this.found);
    if (found === this.found || this.unsteadyFor() > 0) return false;
    this.found = found;
    if (found === null) this.use(NO_FILE, null);
    else if (typeof found === 'string') this.fallBack(found, null);
    else this.read(yamlTextOf(joined(found)));
    return true;
  }

  /** Adds the file to those that have changed, if it has. */
  takeChanged(files: FileContents): FileContents {
    if (this.unpublished) files.set(realPlaceOf(this.path), this.unpublished);
    this.unpublished = null;
    return files;
  }

  /** After a write, a document says for itself what the former lanes mean. */
  forgetFormerLanes(): boolean {
    if (this.kept.former.length === 0) return false;
    this.keep({ ...this.kept, former: [] });
    return true;
  }

  private read(text: string): void {
    if (text.trim() === '' && this.kept.text?.trim())
      return this.fallBack('the file is empty; put its text back, or delete it', 1);
    const reading = readWorkflow(text);
    if ('problem' in reading) return this.fallBack(reading.problem, reading.line);
    this.use(reading, text);
    if (text.includes(SCHEMA_NAME))
      this.logFailureOf('writing the schema', () => this.copySchema());
  }

  private use(reading: WorkflowReading, text: string | null): void {
    const { kept } = this;
    [this.reading, this.fault] = [reading, null];
    this.unpublished = this.content ?? (kept.text === null ? null : []);
    if (text === kept.text) return;
    const former = [...kept.former, ...readingOf(kept.text).definition.lanes]
      .filter(({ name }) => !laneCalled(reading.definition.lanes, name))
      .map(({ name, stage }) => ({ name, stage }));
    this.keep({ ...kept, text, former });
  }

  private fallBack(cause: string, line: number | null): void {
    this.reading = readingOf(this.kept.text);
    const outcome =
      this.reading === NO_FILE
        ? 'the board works as with no workflow file'
        : 'the last good workflow stays in use';
    const message = withOutcome(cause, outcome);
    this.fault = { code: 'workflow_invalid', severity: 'error', message, path: this.path, line };
  }

  private keep(kept: Kept): void {
    const { state } = this.resources;
    this.kept = kept;
    const record = kept.text === null && kept.former.length === 0 ? null : kept;
    this.logFailureOf('keeping the workflow', () =>
      state.write(() => state.apply(keptWorkflows(state).put(this.slug, record))),
    );
  }

  private copySchema(): void {
    const [copy, text] = [new TrackedFile(this.schemaPath), jsonSchemaText(workflowSchema())];
    copy.refresh();
    if (joined(copy.content ?? []).toString() !== text) saveFile(this.schemaPath, text);
  }

  /** Reads go on with a full disk. */
  private logFailureOf(what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.resources.log.failure(`${what} of board ${this.slug}`, error);
    }
  }
}
