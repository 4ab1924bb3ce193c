/** In characters: enough for thousands of pull requests, since only the fields that we read are kept. */
const CAPACITY = 16_000_000;
const ENTRY_OVERHEAD = 400;

export interface Tagged {
  readonly etag: string;
  readonly json: string;
}

/** Answers by their URL. The least recently stored goes first. */
export class EtagCache {
  private readonly entries = new Map<string, Tagged>();
  private size = 0;

  constructor(private readonly capacity: number = CAPACITY) {}

  get(url: string): Tagged | undefined {
    return this.entries.get(url);
  }

  set(url: string, entry: Tagged): void {
    this.delete(url);
    this.entries.set(url, entry);
    this.size += entry.json.length + ENTRY_OVERHEAD;
    for (const oldest of this.entries.keys()) {
      if (this.size <= this.capacity) break;
      this.delete(oldest);
    }
  }

  delete(url: string): void {
    const entry = this.entries.get(url);
    if (entry) this.size -= entry.json.length + ENTRY_OVERHEAD;
    this.entries.delete(url);
  }
}
