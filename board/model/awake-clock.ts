const LONGEST_STEP_MS = 500;

/**
 * Measures how long a process has been awake, and must be read at least twice a second. On macOS, in
 * a paused virtual machine and for a suspended process the monotonic clock runs on, so each gap is capped.
 */
export class AwakeClock {
  private awakeMs = 0;
  private lastReading: number;

  constructor(private readonly monotonicMs: () => number) {
    this.lastReading = monotonicMs();
  }

  now(): number {
    const reading = this.monotonicMs();
    this.awakeMs += Math.min(reading - this.lastReading, LONGEST_STEP_MS);
    this.lastReading = reading;
    return this.awakeMs;
  }
}
