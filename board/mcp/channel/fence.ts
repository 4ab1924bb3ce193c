// Makes an agent's writes to a card part of the run that it was ordered for, as a worker's are. One
// agent gets many cards in turn, so the run goes by the card that a write names.
import type { OrderJson } from '../../contract/channel-verbs.js';
import { wordsOf } from '../../contract/verbs.js';
import { WorkflowError } from '../../model/errors.js';
import { type VerbCall, sendAsGiven } from '../calls.js';
import { isReadOnly } from '../tool-list.js';

const MOST_REMEMBERED = 1000;

type Ordered = Pick<OrderJson, 'id' | 'board' | 'task_id' | 'run_id'>;

/** The cards that a write names, as it names them. */
async function referencesIn({ client, verb, input, options }: VerbCall): Promise<string[]> {
  if (verb === 'update' && input['where'] !== undefined) {
    const planned = await client.call(verb, { ...input, dry_run: true }, { board: options.board });
    return planned.map(({ id }) => id);
  }
  const named = ['id', 'ids', 'child', 'card', 'subtask_of'].flatMap((key) => input[key] ?? []);
  return named.map(String);
}

export class Fence {
  /** By card id, the last order for it. */
  private readonly orders = new Map<string, Ordered>();
  private latest: Ordered | undefined;

  remember({ id, board, task_id, run_id }: OrderJson): void {
    this.latest = { id, board, task_id, run_id };
    this.orders.delete(task_id);
    this.orders.set(task_id, this.latest);
    const [oldest = ''] = this.orders.keys();
    if (this.orders.size > MOST_REMEMBERED) this.orders.delete(oldest);
  }

  has(order: string): boolean {
    return [...this.orders.values()].some(({ id }) => id === order);
  }

  /** `held` is the order under way, and `onWork` is awaited before a write to its card. */
  async send(
    given: VerbCall,
    held: OrderJson | null,
    onWork: () => Promise<void>,
  ): Promise<unknown> {
    const { verb, options } = given;
    if (wordsOf(verb).command !== 'workflow') return sendAsGiven(given);
    const call = { ...given, options: { ...options, board: options.board ?? held?.board } };
    if (isReadOnly(verb) || this.orders.size === 0) return sendAsGiven(call);
    const orders = await this.ordersNamedBy(call, options.board);
    if (held && orders.some(({ id }) => id === held.id)) {
      // Its run stays open until the agent has stopped, as a process's does until it is killed.
      if (held.stop !== null && verb !== 'spend') {
        const message = `the order for ${held.task_id} has ended, since ${held.stop}, so nothing was written`;
        throw new WorkflowError('stale_run', message, 'Stop working on its card.');
      }
      await onWork();
    }
    if (verb === 'claim') return this.claim(call, held);
    // Cost may be reported after the work, and need not name its card.
    const isLastCost = verb === 'spend' && given.input['card'] === undefined;
    const order = isLastCost
      ? this.latest
      : (orders.find(({ id }) => id !== held?.id) ?? orders[0]);
    if (!order) return sendAsGiven(call);
    const fenced = { ...options, board: order.board, run: String(order.run_id) };
    return sendAsGiven({ ...call, options: fenced });
  }

  /** A card that the agent claims for itself is no longer under an old order. */
  private async claim(call: VerbCall, held: OrderJson | null): Promise<unknown> {
    const card = (await sendAsGiven(call)) as { id: string };
    if (card.id !== held?.task_id) this.orders.delete(card.id);
    this.latest = held ?? undefined;
    return card;
  }

  private async ordersNamedBy(call: VerbCall, board: string | undefined): Promise<Ordered[]> {
    const references = await referencesIn(call);
    const ids = await Promise.all(references.map((each) => this.topCardOf(call, each)));
    return ids
      .flatMap((id) => this.orders.get(id) ?? [])
      .filter((order) => order.board === (board?.toLowerCase() ?? order.board));
  }

  /** A card can also be named by the start of its id, by its readable id, or through a subtask. */
  private async topCardOf({ client, options }: VerbCall, reference: string): Promise<string> {
    if (this.orders.has(reference)) return reference;
    try {
      const { task } = await client.call('show', { id: reference }, { board: options.board });
      return task.subtask_of ?? task.id;
    } catch (error) {
      // The write itself will say so.
      const isUnknown =
        error instanceof WorkflowError && ['not_found', 'ambiguous_id'].includes(error.code);
      if (isUnknown) return reference;
      throw error;
    }
  }
}
