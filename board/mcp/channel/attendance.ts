// Keeps one call waiting at the owner, through restarts, so that the owner knows the agent is there.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, connectWith } from '../../client/typed-client.js';
import type { AttendJson } from '../../contract/channel-verbs.js';
import type { Launch } from '../../contract/front.js';
import type { VerbInput } from '../../contract/verbs.js';
import { messageOf } from '../../model/errors.js';

const RETRY_MS = 1000;

type Said = Partial<Omit<VerbInput<'attend'>, 'session' | 'sequence'>>;

export interface Attendee {
  state(): VerbInput<'attend'>['state'];
  onNews(news: AttendJson): void;
  warn(error: unknown): void;
}

export class Attendance {
  onFollow: (() => void) | null = null;
  private readonly session = randomBytes(8).toString('hex');
  private sequence = 0;
  private client: Promise<Client> | null = null;
  private isFollowing = false;
  private hasLeft = false;

  constructor(
    private readonly launch: Launch<'mcp'>,
    private readonly attendee: Attendee,
  ) {}

  /** Runs until `leave`. With no board yet, or no owner to be had, it keeps trying. */
  async follow(): Promise<void> {
    if (this.isFollowing) return;
    this.isFollowing = true;
    this.onFollow?.();
    let seen: string | undefined;
    let lastFailure: string | undefined;
    while (!this.hasLeft) {
      try {
        const news = await this.tell({ seen }, true);
        [seen, lastFailure] = [news.digest, undefined];
        if (!this.hasLeft) this.attendee.onNews(news);
      } catch (error) {
        if (messageOf(error) !== lastFailure) this.attendee.warn(error);
        lastFailure = messageOf(error);
        await sleep(RETRY_MS);
      }
    }
  }

  /**
   * Tells the owner how the agent stands now. The waiting call then returns, and is made again.
   * What the agent did not ask for is background, so that an idle host does not undo a `stop`.
   */
  async tell(said: Said = {}, isBackground: boolean = false): Promise<AttendJson> {
    const { installation, options } = this.launch;
    this.client ??= connectWith(installation, options).catch((error: unknown) => {
      this.client = null;
      throw error;
    });
    const client = await this.client;
    this.sequence += 1;
    const state = this.hasLeft ? 'left' : this.attendee.state();
    const input = { session: this.session, sequence: this.sequence, state, ...said };
    return client.call('attend', input, { isBackground });
  }

  async leave(hasOrder: boolean): Promise<void> {
    this.hasLeft = true;
    if (!this.client) return;
    await this.tell({}, !hasOrder).catch((error: unknown) => this.attendee.warn(error));
  }
}
