// The dispatcher's settings and records, as far as the rules of a board need them.
import type { Workers } from '../held/resources.js';
import type { Home } from '../home/paths.js';
import type { Card } from '../model/card.js';
import type { CardChange } from '../model/change.js';
import type { Budget } from '../model/cost.js';
import type { HomeProfile } from '../model/home-profile.js';
import type { Offer } from '../model/offer-line.js';
import { offerOf } from '../model/offer.js';
import type { Role, Run } from '../model/run.js';
import type { Effect, LocalState } from '../state/local-state.js';
import type { Policy } from '../workflow/workflow.js';
import { newOffer, superseded } from './offers.js';
import { FRESH_CARD, Records, newAttempt } from './records.js';
import { SettingsFile } from './settings-file.js';
import { type Settings, machineOf, makesOffers, opensPulls } from './settings.js';

export function policyOf(settings: Settings): Policy {
  return {
    queues: settings.queues,
    blockersFirst: settings.blockers_first,
    hasReviewer: settings.reviewer !== null,
    approver: settings.approve,
    lands: settings.land !== null,
    opensPulls: opensPulls(settings),
  };
}

export class WorkerState implements Workers {
  readonly records: Records;
  readonly file: SettingsFile;

  constructor(home: Home, state: LocalState) {
    this.records = new Records(state);
    this.file = new SettingsFile(home, this.records);
  }

  policy(): Policy {
    return policyOf(this.file.settings);
  }

  machine(): string {
    return machineOf(this.file.settings);
  }

  budget(): Budget {
    const { per_card: perCard, per_day: perDay } = this.file.settings.budget;
    return { perCard, perDay };
  }

  profile(board: string): HomeProfile {
    const { workers, default_worker: defaultWorker, reviewer } = this.file.settings;
    return {
      machine: this.machine(),
      isOn: this.records.switches.get(board) !== undefined,
      workers: Object.keys(workers),
      defaultWorker,
      reviewer,
      budget: this.budget(),
    };
  }

  roleOf({ id }: Run): Role | undefined {
    return this.records.attemptOf(id)?.role;
  }

  wasDispatched(board: string, { id }: Run): boolean {
    return this.records.logs(board).get(String(id)) !== undefined;
  }

  placeOf(board: string, { id, endedAt }: Run): { pool: string | null; runner: string | null } {
    const launch = this.records.logs(board).get(String(id));
    const { pool = null } = launch ?? (endedAt === null ? this.records.attemptOf(id) : null) ?? {};
    return { pool, runner: launch?.runner ?? null };
  }

  hasWorkspace(board: string, { id }: Card): boolean {
    return this.records.workspaces(board).get(id) !== undefined;
  }

  newOffer(board: string, card: Card): Offer | null {
    const { settings } = this.file;
    const workspace = makesOffers(settings) && this.records.workspaces(board).get(card.id);
    const isOffered = workspace && (!opensPulls(settings) || workspace.kind === 'worktree');
    return isOffered ? newOffer(settings, null) : null;
  }

  holdsOffer(board: string, card: Card): boolean {
    const offer = offerOf(card);
    return offer !== null && this.records.offers(board).get(card.id)?.token === offer.token;
  }

  effectsOf(board: string, change: CardChange): Effect[] {
    return [...this.offerEffects(board, change), ...this.completionEffects(board, change)];
  }

  private offerEffects(board: string, { offer, completion, after }: CardChange): Effect[] {
    if (!after || (!offer && completion !== 'done')) return [];
    const offers = this.records.offers(board);
    const record = offers.get(after.id);
    if (!offer) return record ? [offers.put(after.id, superseded(record, null))] : [];
    return [
      offers.put(after.id, superseded(record, offer.token)),
      this.records.offering.put(board, true),
    ];
  }

  private completionEffects(board: string, change: CardChange): Effect[] {
    const { kind, completion, before: card, opens, approvedCommit: commit, isFinished } = change;
    if (!card || (!completion && kind !== 'review_requested')) return [];
    const cards = this.records.cards(board);
    const record = cards.get(card.id) ?? FRESH_CARD;
    if (completion === 'passed')
      return [cards.put(card.id, { ...record, isPassed: true, isFinished })];
    if (!completion)
      return isFinished === record.isFinished
        ? []
        : [cards.put(card.id, { ...record, isFinished })];
    const workspace = this.records.workspaces(board).get(card.id);
    // A conflict or a red check may send the card back, and that counts with the rounds so far.
    const reviewRounds = completion === 'done' ? 0 : record.reviewRounds;
    const kept = cards.put(card.id, reviewRounds > 0 ? { ...FRESH_CARD, reviewRounds } : null);
    if (!opens || !workspace) return [kept];
    const { worker, repository } = workspace;
    const attempt = newAttempt(board, card, opens, { role: 'land', worker, repository });
    return [kept, this.records.attempts.put(attempt.key, { ...attempt, commit })];
  }
}
