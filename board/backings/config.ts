// What makes a folder of the home a board, and which backing it has.
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { WorkflowError, messageOf } from '../model/errors.js';
import { toUtf8 } from './text-encoding.js';
import { TrackedFile, joined } from './tracked-file.js';

export const FORMAT_VERSION = 1;
export const MARKDOWN_CONFIG = 'ztrack.json';

const markdownSchema = z.looseObject({
  format: z.int().positive().default(FORMAT_VERSION),
  document: z.string().min(1),
  commit: z.boolean().default(false),
  layout: z.literal('sections').optional(),
  checkout: z.string().min(1).optional(),
});

export interface BoardConfig {
  readonly backing: 'markdown';
  /** Absolute. */
  readonly document: string;
  readonly commit: boolean;
  /** The branch that was checked out when commits were turned on. */
  readonly checkout: string | null;
}

function invalid(path: string, cause: string): WorkflowError {
  return new WorkflowError('config_invalid', `${path}: ${cause}`, 'Correct that file.');
}

/** The keys of a configuration file as its author saved it, whatever its encoding. */
export function readSettings(file: TrackedFile): Record<string, unknown> | null {
  if (!file.content) return null;
  let settings: unknown;
  try {
    settings = JSON.parse(toUtf8(joined(file.content)).utf8.toString());
  } catch (error) {
    throw invalid(file.path, `not valid JSON: ${messageOf(error)}`);
  }
  const object = z.record(z.string(), z.unknown()).safeParse(settings);
  if (!object.success) throw invalid(file.path, 'expected a JSON object');
  const { format } = object.data;
  if (typeof format === 'number' && format > FORMAT_VERSION) {
    const message = `${file.path} has format ${format}, and this supercode reads up to ${FORMAT_VERSION}`;
    throw new WorkflowError('format_too_new', message, 'Upgrade supercode.');
  }
  return object.data;
}

/** The configuration in one board's folder. */
export class ConfigSource {
  readonly file: TrackedFile;

  constructor(private readonly folder: string) {
    this.file = new TrackedFile(join(folder, MARKDOWN_CONFIG));
  }

  refresh(): boolean {
    return this.file.refresh();
  }

  /** Null when the folder holds no board. */
  read(): BoardConfig | null {
    const settings = readSettings(this.file);
    if (!settings) return null;
    const parsed = markdownSchema.safeParse(settings);
    if (!parsed.success) {
      const [issue] = parsed.error.issues;
      throw invalid(this.file.path, `"${issue?.path.join('.')}": ${issue?.message}`);
    }
    const { document, commit, checkout = null } = parsed.data;
    return { backing: 'markdown', document: resolve(this.folder, document), commit, checkout };
  }
}
