import { toUtf8 } from '../backings/text-encoding.js';
import { TrackedFile } from '../backings/tracked-file.js';
import { DEFAULT_BOARD, type Home, readSlug } from '../home/paths.js';
import { joined } from '../model/content.js';
import { WorkflowError, messageOf } from '../model/errors.js';
import { type Attach, BoardSlot } from './board-slot.js';
import type { HeldBoard } from './held-board.js';
import type { Resources } from './resources.js';
import type { Service } from './service.js';

/** The board that `kanban/current` names. */
export function currentSlug(current: TrackedFile): string {
  current.refresh();
  const line = toUtf8(joined(current.content ?? [])).utf8.toString();
  try {
    return line.trim() === '' ? DEFAULT_BOARD : readSlug(line);
  } catch (error) {
    const hint = 'Put the name of a board in it, or delete it.';
    throw new WorkflowError('config_invalid', `${current.path}: ${messageOf(error)}`, hint);
  }
}

/** The boards of one home. */
export class Boards implements Service {
  readonly name: string = 'the boards';
  private readonly slots = new Map<string, BoardSlot>();
  private readonly current: TrackedFile;
  private isClosed = false;

  constructor(
    private readonly home: Home,
    private readonly resources: Resources,
    private readonly onOpen: Attach,
  ) {
    this.current = new TrackedFile(home.current);
  }

  slugFor(given: string | undefined): string {
    return given === undefined ? currentSlug(this.current) : readSlug(given);
  }

  /** The slot as the configuration now has it. One that holds nothing is not kept. */
  slot(slug: string): BoardSlot {
    const slot =
      this.slots.get(slug) ?? new BoardSlot(slug, this.home, this.resources, this.onOpen);
    if (!this.isClosed) slot.recheck();
    if (slot.board || slot.fault) this.slots.set(slug, slot);
    return slot;
  }

  /** The slot, without checking its configuration again. */
  lastSeen(slug: string): BoardSlot {
    return this.slots.get(slug) ?? this.slot(slug);
  }

  /** The generation that serves a board now. */
  board(slug: string): HeldBoard {
    const { board, fault } = this.slot(slug);
    if (board) return board;
    throw fault ?? this.home.noBoard(slug);
  }

  /** Also looks on disk, since a call for mail opens no board. */
  holdsAny(): boolean {
    const isHeld = ({ board }: BoardSlot): boolean => board !== null;
    return [...this.slots.values()].some(isHeld) || this.all().some(isHeld);
  }

  /** Every board on disk, broken ones too. */
  all(): BoardSlot[] {
    const slugs = new Set([...this.home.slugs(), ...this.slots.keys()]);
    return [...slugs].map((slug) => this.slot(slug)).filter(({ board, fault }) => board ?? fault);
  }

  /** Finds changes that raised no event. A board that commits is read even if nobody has asked for it. */
  patrol(): void {
    for (const { slug, board, loads } of this.all()) {
      try {
        if (loads > 0 || board?.identity.config.commit) board?.patrol();
      } catch (error) {
        this.resources.log.failure(`reading board ${slug}`, error);
      }
    }
  }

  /** As `patrol`, and what it finds has been read when it returns. */
  patrolAtOnce(): void {
    this.patrol();
    for (const { board } of this.slots.values()) board?.finishReading();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.slots.values()].map((slot) => slot.close()));
  }
}
