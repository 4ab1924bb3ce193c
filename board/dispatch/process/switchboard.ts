import { existsSync } from 'node:fs';
import { type Server, createServer } from 'node:net';
import type { Writable } from 'node:stream';
import type { LaunchFiles } from './launch-files.js';
import { Troubles } from './troubles.js';
import { type Report, lineOf, onLines } from './wire.js';

/** The supervisor's side of its connections: the owner that started it, and any that adopt it. */
export class Switchboard {
  readonly troubles: Troubles = new Troubles((trouble) => void this.tell({ trouble }));
  private readonly owners: Set<Writable> = new Set();
  private bound: { readonly server: Server; readonly path: string } | null = null;

  constructor(
    private readonly files: LaunchFiles,
    private readonly onRequest: (line: string) => void,
  ) {}

  /** What an owner that comes late needs to know. */
  standing(): Report[] {
    return [{ group: process.pid }, ...this.troubles.all().map((trouble) => ({ trouble }))];
  }

  add(owner: Writable): void {
    const drop = (): boolean => this.owners.delete(owner);
    // An owner may die at any time.
    this.owners.add(owner.on('error', drop).on('close', drop));
    owner.write(this.standing().map(lineOf).join(''));
  }

  /** Listens, and does so anew if a cleaner of /tmp has taken the socket away. */
  keepListening(): void {
    if (this.bound && existsSync(this.bound.path)) return;
    // Closing unlinks the name, so it comes first. The connections stay.
    this.bound?.server.close();
    this.bound = null;
    this.troubles.attempt('listening', () => {
      const path = this.files.socket();
      const server = createServer((socket) => {
        this.add(socket);
        onLines(socket, this.onRequest);
      });
      server.on('error', (error) => this.troubles.add('listening', error)).listen(path);
      this.bound = { server, path };
    });
  }

  /** Resolves when the system has taken it for every owner. */
  async tell(report: Report): Promise<void> {
    const line = lineOf(report);
    await Promise.all([...this.owners].map((owner) => new Promise((ok) => owner.write(line, ok))));
  }

  stopListening(): void {
    this.bound?.server.close();
  }
}
