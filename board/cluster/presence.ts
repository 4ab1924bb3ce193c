// How owners learn which runners there are. Each runner keeps polling a queue that never has a task,
// with its sealed state as its identity. The engine remembers a queue's pollers for five minutes, so
// this stores nothing, needs no owner to be up, and serves any number of them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Link } from './link.js';
import { VERSION } from './messages.js';

const QUEUE = 'supercode-runners';
/** The engine notes a poller's time only as a poll starts and ends. */
const ANNOUNCE_MS = 3000;
/** A runner that has missed a few announcements is taken to be lost. */
export const LOST_MS = 4 * ANNOUNCE_MS;
/** Changes within this time are announced together. */
const SETTLE_MS = 250;
const LISTING_MS = 5000;
/** Numbers of Temporal's API. */
const [ACTIVITY_QUEUE, ENHANCED] = [2, 1];

/** Every version keeps these keys, so that any runner is listed and can say why it refuses a job. */
export interface Presence {
  /** It stays the same across restarts. */
  readonly id: string;
  readonly name: string;
  readonly pool: string;
  readonly running: number;
  readonly maxParallel: number;
  readonly state: 'up' | 'draining' | 'left';
}

/** `since` is by the runner's clock, and only orders that runner's announcements. */
type Announcement = Presence & { readonly version: number; readonly since: number };

export interface Sighting extends Presence {
  /** Milliseconds, by the engine's clock. */
  readonly seenAt: number;
}

/** By link, what each identity of the last list said. Most are still there in the next. */
const opened = new WeakMap<Link, ReadonlyMap<string, Announcement | null>>();

type Poller = { identity?: string | null; lastAccessTime?: { seconds?: unknown } | null };

/** One way of asking is fresh but sees one partition of the queue. The other is up to 5 s old. */
async function listPollers(link: Link): Promise<Poller[]> {
  const queue = { namespace: link.settings.namespace, taskQueue: { name: QUEUE } };
  const requests = [
    { ...queue, taskQueueType: ACTIVITY_QUEUE },
    { ...queue, apiMode: ENHANCED, taskQueueTypes: [ACTIVITY_QUEUE], reportPollers: true },
  ];
  const [fresh, whole] = await Promise.all(
    requests.map((each) => link.ask((service) => service.describeTaskQueue(each), LISTING_MS)),
  );
  const ofAllPartitions = Object.values(whole?.versionsInfo ?? {}).flatMap(
    ({ typesInfo }) => typesInfo?.[ACTIVITY_QUEUE]?.pollers ?? [],
  );
  return [...(fresh?.pollers ?? []), ...ofAllPartitions];
}

/** The runners with this link's key that the engine has heard from lately. */
export async function sightRunners(link: Link): Promise<Sighting[]> {
  const pollers = await listPollers(link);
  const [earlier, latest] = [opened.get(link), new Map<string, Announcement | null>()];
  const all = pollers.flatMap(({ identity, lastAccessTime: time }) => {
    const sealed = identity ?? '';
    const said =
      earlier?.get(sealed) ??
      link.sealer.open<Announcement>(['presence'], Buffer.from(sealed, 'base64'));
    latest.set(sealed, said);
    return said ? [{ ...said, seenAt: Number(time?.seconds ?? 0) * 1000 }] : [];
  });
  opened.set(link, latest);
  const inOrder = all.toSorted((a, b) => a.since - b.since || a.seenAt - b.seenAt);
  return [...new Map(inOrder.map((each) => [each.id, each])).values()];
}

/** The runner's side. */
export class Announcer {
  /** Whether the engine has answered since it last failed. */
  hasContact = false;
  private current = { text: '', identity: '' };
  private round: AbortController = new AbortController();
  private hasLeft = false;

  constructor(
    private readonly link: Link,
    private readonly read: () => Presence,
  ) {}

  /** Resolves after `leave`. */
  async run(): Promise<void> {
    const { link } = this;
    while (!this.hasLeft) {
      // A poll gives no answer for a long time, so it cannot show that the engine is back.
      if (!this.hasContact || link.trouble !== null) await link.persist(() => listPollers(link));
      this.hasContact = true;
      await Promise.all([this.announce(this.read(), ANNOUNCE_MS), sleep(SETTLE_MS)]);
    }
  }

  /** Call when the runner's state may have changed. */
  update(): void {
    const { round } = this;
    if (!this.hasLeft) setTimeout(() => round.abort(), SETTLE_MS);
  }

  async leave(): Promise<void> {
    this.hasLeft = true;
    await this.announce({ ...this.read(), state: 'left' }, SETTLE_MS);
  }

  private async announce(presence: Presence, forMs: number): Promise<void> {
    const { link } = this;
    const text = JSON.stringify(presence);
    if (text !== this.current.text) {
      const announcement: Announcement = { ...presence, version: VERSION, since: Date.now() };
      const sealed = link.sealer.seal(['presence'], announcement);
      this.current = { text, identity: sealed.toString('base64') };
    }
    const round = (this.round = new AbortController());
    const timer = setTimeout(() => round.abort(), forMs);
    // It ends by the abort, or by a failure that the link has noted.
    await Promise.allSettled([link.poll(QUEUE, round.signal, this.current.identity)]);
    clearTimeout(timer);
  }
}
