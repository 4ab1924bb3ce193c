// Brings a stop to a runner at once, so that heartbeats can be rare. Each runner keeps one long poll
// for these. Nothing depends on one: if it is lost, the job's next heartbeat learns of the stop.
import type { Link } from './link.js';

/** A stop that has not been taken by then has been overtaken by a heartbeat. */
const USEFUL_MS = 30_000;

function queueOf({ sealer }: Link, runner: string): string {
  return `supercode-stops-${sealer.digestOf({ runner })}`;
}

/** Safe to repeat. */
export function sendStop(link: Link, runner: string, launch: string): Promise<void> {
  const id = `supercode-stop-${link.sealer.digestOf({ launch })}`;
  const input = link.sealer.seal(['stop', id], { launch });
  const limits = { waitMs: USEFUL_MS, runMs: USEFUL_MS };
  return link.submit({ id, type: 'stop', queue: queueOf(link, runner), input, ...limits });
}

/** The runner's side. It goes on until the link is closed, and then rejects. */
export async function takeStops(
  link: Link,
  runner: string,
  onStop: (launch: string) => void,
): Promise<never> {
  const queue = queueOf(link, runner);
  for (;;) {
    const task = await link.persist(() => link.poll(queue));
    if (!task) continue;
    const stop = link.sealer.open<{ launch: string }>(['stop', task.id], task.input);
    if (stop) onStop(stop.launch);
    // If this fails, the link has noted why, and the activity times out.
    await Promise.allSettled([
      link.complete(task.token, link.sealer.seal(['answer', task.id], {})),
    ]);
  }
}
