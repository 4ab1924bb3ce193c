// Follows `dispatch.yaml` on disk, and keeps its last good settings.
import { basename } from 'node:path';
import type { Source } from '../backings/backing.js';
import { HalfSave } from '../backings/half-save.js';
import { TrackedFile } from '../backings/tracked-file.js';
import { withOutcome, yamlTextOf } from '../backings/yaml/read-yaml.js';
import type { Home } from '../home/paths.js';
import { requireTrusted } from '../home/trust.js';
import { joined } from '../model/content.js';
import { WorkflowError } from '../model/errors.js';
import type { Problem } from '../model/problems.js';
import type { Records } from './records.js';
import { DEFAULT_SETTINGS, type Settings, readSettings } from './settings.js';

/** The current settings. After a bad edit the last good ones stay in use, even after a restart. */
export class SettingsFile implements Source {
  readonly path: string;
  settings: Settings = DEFAULT_SETTINGS;
  problem: Problem | null = null;
  private readonly file: TrackedFile;
  private needsReading = true;
  private readonly missing = new HalfSave();
  private readonly emptied = new HalfSave();

  constructor(
    private readonly home: Home,
    private readonly records: Records,
  ) {
    this.path = home.dispatchSettings;
    this.file = new TrackedFile(this.path);
  }

  /** An editor that saves in place leaves the file empty for a moment. */
  get mayBeMidSave(): boolean {
    return this.emptied.leftMs() > 0;
  }

  concerns(fileName: string): boolean {
    return fileName === basename(this.path);
  }

  refresh(suspect: boolean = false): boolean {
    try {
      this.needsReading = this.file.refresh(suspect) || this.needsReading;
      if (!this.needsReading) return false;
      // An editor that saves by rename leaves no file for a moment.
      this.missing.note(!this.file.content);
      if (this.missing.leftMs() > 0 && this.settings !== DEFAULT_SETTINGS) return false;
      this.read();
      this.needsReading = false;
    } catch (error) {
      if (!(error instanceof WorkflowError)) throw error;
      const isNewProblem = !this.problem?.message.startsWith(error.message);
      this.fallBack(error.message, null);
      this.needsReading = error.code !== 'untrusted_home';
      return isNewProblem;
    }
    return true;
  }

  private read(): void {
    // Git can put this file here while the owner runs.
    if (this.file.content) requireTrusted(this.home);
    const text = yamlTextOf(joined(this.file.content ?? []));
    const isEmptied =
      !!this.file.content && text.trim() === '' && !!this.records.home.get('settings');
    this.emptied.note(isEmptied);
    if (isEmptied) return this.fallBack('the file is empty; put its text back, or delete it', null);
    const reading = readSettings(text);
    if ('problem' in reading) return this.fallBack(reading.problem, reading.line);
    [this.settings, this.problem] = [reading.settings, null];
    if (text !== (this.records.home.get('settings') ?? '')) {
      this.records.save(this.records.home.put('settings', text));
    }
  }

  private fallBack(cause: string, at: number | null): void {
    const earlier = readSettings(this.records.home.get('settings') ?? '');
    this.settings = 'settings' in earlier ? earlier.settings : DEFAULT_SETTINGS;
    const message = withOutcome(cause, 'the last good settings stay in use');
    this.problem = {
      code: 'config_invalid',
      severity: 'error',
      message,
      path: this.path,
      line: at,
    };
  }
}
