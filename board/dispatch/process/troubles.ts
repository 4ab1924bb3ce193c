import { messageOf } from '../../model/errors.js';

/** Failures that must not stop a worker. Each activity is reported once, however often it fails. */
export class Troubles {
  private readonly lines: Map<string, string> = new Map();

  constructor(private readonly report: (line: string) => void) {}

  add(activity: string, error: unknown): void {
    if (this.lines.has(activity)) return;
    const line = `${activity}: ${messageOf(error)}`;
    this.lines.set(activity, line);
    this.report(line);
  }

  /** Null if it failed. */
  attempt<T>(activity: string, act: () => T): T | null {
    try {
      return act();
    } catch (error) {
      this.add(activity, error);
      return null;
    }
  }

  all(): string[] {
    return [...this.lines.values()];
  }
}
