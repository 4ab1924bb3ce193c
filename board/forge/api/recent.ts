/** Answers that are asked for again once they are some time old. */
export class Recent<T> {
  private readonly entries = new Map<string, T>();
  private since = -Infinity;

  constructor(
    private readonly now: () => number,
    private readonly lifeMs: number,
  ) {}

  async get(key: string, ask: () => Promise<T>): Promise<T> {
    if (Math.abs(this.now() - this.since) >= this.lifeMs) {
      this.entries.clear();
      this.since = this.now();
    }
    const value = this.entries.get(key) ?? (await ask());
    this.entries.set(key, value);
    return value;
  }
}
