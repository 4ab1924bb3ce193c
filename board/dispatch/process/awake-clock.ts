export const TICK_MS = 200;
const LONGEST_STEP_MS = 500;

/**
 * Time awake, if it is read every tick. The monotonic clock ignores jumps, but on macOS and in a
 * paused virtual machine it runs on through sleep, so a long gap between readings counts as short.
 */
export class AwakeClock {
  private awakeMs = 0;
  private lastReading: bigint = process.hrtime.bigint();

  now(): number {
    const reading = process.hrtime.bigint();
    this.awakeMs += Math.min(Number(reading - this.lastReading) / 1e6, LONGEST_STEP_MS);
    this.lastReading = reading;
    return this.awakeMs;
  }
}
