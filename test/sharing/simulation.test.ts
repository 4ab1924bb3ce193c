// Three clones work at random through outages and refused pushes. Each text is a unique word.
import { rmSync } from 'node:fs';
import t from 'tap';
import type { CardJson } from '../../board/contract/results.js';
import { WorkflowError } from '../../board/model/errors.js';
import { Chance, SEED, markedWords } from '../backings/merge/chance.js';
import { DOCUMENT_EDITS, FILE_EDITS } from '../backings/merge/random-edits.js';
import { KINDS } from '../backings/merge/stores.js';
import { shortened } from '../support/scale.js';
import { type Clone, type Setup, Team, nameOf, syncAll } from './team.js';

const STEPS = Number(process.env.STEPS ?? shortened(50, 20));
const EXPECTED_REFUSALS: ReadonlySet<string> = new Set([
  'not_published',
  'wrong_status',
  'not_ready',
  'not_found',
  'unfinished',
  'revision_mismatch',
  'stale_save',
]);

type Call = [verb: string, input: object];

async function unlessRefused(call: Promise<void>): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!(error instanceof WorkflowError && EXPECTED_REFUSALS.has(error.code))) throw error;
  }
}

class Simulation {
  /** Syncs that are not awaited, so that later steps race with their merges. */
  readonly syncing: Promise<void>[] = [];
  readonly written = new Set<string>();
  /** The words that someone read and then deliberately replaced or deleted. */
  readonly replaced = new Set<string>();
  /** Only these are linked to, and they are never deleted, so no clone makes a bad link itself. */
  readonly anchors: string[] = [];

  constructor(
    private readonly team: Team,
    private readonly chance: Chance,
  ) {}

  async step(clone: Clone): Promise<void> {
    const roll = this.chance.below(20);
    if (roll < 11) await unlessRefused(this.callVerb(clone));
    else if (roll < 14) await this.editByHand(clone);
    else if (roll < 16) await unlessRefused(clone.sync());
    else if (roll < 18) this.syncing.push(unlessRefused(clone.sync()));
    else if (roll < 19) clone.setOnline(this.chance.below(3) > 0);
    else this.refusePushes(this.chance.below(2) === 0);
  }

  refusePushes(refuses: boolean): void {
    this.team.remote.write('hooks/pre-receive', `#!/bin/sh\nexit ${Number(refuses)}\n`, 0o755);
  }

  private note(before: string, after: string): void {
    const [was, is] = [markedWords(before), markedWords(after)];
    for (const word of was) if (!is.has(word)) this.replaced.add(word);
    for (const word of is) this.written.add(word);
  }

  private chooseCall({ id, body, subtask_of: parent }: CardJson): Call {
    const { chance } = this;
    const word = chance.word();
    const lines = body === '' ? [] : body.split('\n');
    const edited = lines.toSpliced(chance.below(lines.length + 1), chance.below(2), `line ${word}`);
    const head = parent ?? id;
    return chance.of<Call>([
      ['create', { title: `Card ${word}`, body: `line ${chance.word()}\nline ${chance.word()}` }],
      ['create', { title: `Subtask ${word}`, subtask_of: head }],
      ['comment', { id, text: `Said ${word}` }],
      ['edit', { id, title: `Title ${word}` }],
      ['edit', { id, body: edited.join('\n') }],
      ['assign', { id, name: word }],
      ['set', { id, field: chance.of(['labels', 'Size']), value: word }],
      ['goto', { id, status: chance.of(['todo', 'running', 'review']), force: true }],
      ['complete', { ids: [id], result: `Result ${word}`, force: true }],
      [chance.of(['archive', 'reopen']), { ids: [head] }],
      this.anchors.includes(head) || parent !== null
        ? ['comment', { id, text: word }]
        : ['link', { parent: chance.of(this.anchors), child: id }],
    ]);
  }

  private async callVerb({ client }: Clone): Promise<void> {
    const card = this.chance.of(await client.call('list', { archived: true }));
    const [verb, input] = this.chooseCall(card);
    const adds = ['create', 'comment', 'link', 'archive', 'reopen'].includes(verb);
    // The guard makes sure that what a verb replaces is what was read, and not what a merge brought.
    const guarded = adds ? input : { ...input, if_revision: card.revision };
    const answer: unknown = await client.call(verb as 'list', guarded);
    if (Array.isArray(answer) && 'error' in answer[0])
      throw WorkflowError.fromJSON(answer[0].error);
    if (verb !== 'link') this.note('', JSON.stringify(input));
    if (!adds) this.note(JSON.stringify(card), JSON.stringify(answer));
  }

  private async editByHand(clone: Clone): Promise<void> {
    const { chance } = this;
    const { kind } = this.team.setup;
    const { id } = chance.of(await clone.client.call('list', { top_level: true, archived: true }));
    const name = clone.fileOf(id);
    const before = clone.read(name);
    const deletes = chance.below(5) === 0 && !this.anchors.includes(id);
    if (deletes && kind === 'files') {
      rmSync(clone.path(name));
      return this.note(before, '');
    }
    const hex = id.slice(2);
    const lines =
      kind === 'lanes' ? `^- .*\\^t-${hex}\\n(?:(?: .*)?\\n)*` : `^## ${id}.*\\n(?:(?!##? ).*\\n)*`;
    const after = deletes
      ? before.replace(new RegExp(lines, 'm'), '')
      : chance.of(kind === 'files' ? FILE_EDITS : DOCUMENT_EDITS)(before, kind, chance);
    clone.write(name, after);
    this.note(before, after);
  }
}

t.jobs = 2;

for (const [at, kind] of KINDS.entries()) {
  const setup: Setup = { kind, mode: (SEED + at) % 2 === 0 ? 'own-branch' : 'checked-out' };
  t.test(`three clones converge and lose no word (${nameOf(setup)}, SEED=${SEED})`, async (t) => {
    const team = new Team(t, setup);
    const chance = new Chance(`${SEED} ${kind}`);
    const simulation = new Simulation(team, chance);
    const first = await team.clone().join();
    for (const title of ['One', 'Two']) simulation.anchors.push(await first.create(title));
    await first.sync();
    const clones = [first, await team.clone().join(), await team.clone().join()];
    for (let step = 0; step < STEPS; step += 1) await simulation.step(chance.of(clones));

    await Promise.all(simulation.syncing);
    simulation.refusePushes(false);
    await syncAll(...clones);
    const text = first.text();
    for (const clone of clones) {
      t.equal(clone.text(), text);
      t.strictSame(await clone.errors(), []);
      t.equal(clone.repo.status(), '');
    }
    const kept = markedWords(text);
    const lost = [...simulation.written].filter(
      (word) => !kept.has(word) && !simulation.replaced.has(word),
    );
    t.strictSame(lost, []);
    t.notMatch(text, /^(<{7}|>{7})|> Conflict/m);
  });
}
