// A person with the board open in an editor, who takes no turns with the owner.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Chance } from '../backings/merge/chance.js';
import type { History, Write } from './history.js';
import type { Site } from './site.js';
import { type Backing, inDatabase } from './stored.js';
import { isOutlasted } from './writer.js';

const SAVES: Record<string, (path: string, text: string) => void> = {
  'in place': (path, text) => writeFileSync(path, text),
  'by rename': (path, text) => {
    writeFileSync(`${path}.new`, text);
    renameSync(`${path}.new`, path);
  },
  'as vim does': (path, text) => {
    renameSync(path, `${path}~`);
    writeFileSync(path, text);
    rmSync(`${path}~`);
  },
};

async function patiently<T>(call: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      if (!isOutlasted(error)) throw error;
    }
  }
}

export class Editor {
  constructor(
    private readonly site: Site,
    private readonly backing: Backing,
    private readonly history: History,
    private readonly chance: Chance,
  ) {}

  async step(): Promise<void> {
    await (this.backing === 'sqlite' ? this.updateRow() : this.saveFile());
    this.history.counts['hand saves'] += 1;
    await setTimeout(this.chance.below(1200));
  }

  private async updateRow(): Promise<void> {
    const { site, history } = this;
    const write = history.begin('update by another connection');
    const sql = "UPDATE tasks SET body = body || ' ' || ? WHERE id = ?";
    inDatabase(site.root, (database) => database.prepare(sql).run(write.word, site.desk));
    write.outcome = 'acknowledged';
    if (!(await this.isShown(write))) history.unseen.push(write);
  }

  /** Any save can be stale, since verbs write all the time. One in three lingers to make sure. */
  private async saveFile(): Promise<void> {
    const { site, history, chance } = this;
    const name = this.backing === 'files' ? `cards/${site.desk}.json` : 'BOARD.md';
    const [way, save] = chance.of(Object.entries(SAVES));
    const write = history.begin(`save ${way} at ${site.name}`);
    const buffer = site.read(name).replace(`notes-${site.name}`, `$& ${write.word}`);
    if (chance.below(3) === 0) await setTimeout(chance.below(300));
    site.saveCount += 1;
    save(site.path(name), buffer);
    if (await this.isShown(write)) write.outcome = 'acknowledged';
    else if (readFileSync(site.path(name), 'utf8').includes(write.word)) history.unseen.push(write);
    else history.counts['hand saves overwritten'] += 1;
    // Only a warning leads to `restore`, so a stale save that raises none ends as a lost write.
    const problems = await patiently(() => site.client.call('check'));
    if (problems.some(({ code }) => code === 'stale_save')) {
      await patiently(() => site.client.call('restore'));
      history.counts['stale saves restored'] += 1;
    }
    site.saveCount += 1;
  }

  private async isShown({ word }: Write): Promise<boolean> {
    const { site } = this;
    const { task } = await patiently(() => site.client.call('show', { id: site.desk }));
    this.history.counts['reads checked'] += 1;
    return task.body?.includes(word) ?? false;
  }
}
