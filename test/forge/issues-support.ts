// A home whose forge is a rig, and what the tests of issues ask of it.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Test } from 'tap';
import { Site } from '../support/dispatch.js';
import { temporaryFolder } from '../support/folders.js';
import type { ForgeRig } from '../support/forge-rig.js';

export const LABELS = ['agents'];

export class Tracker {
  constructor(
    readonly site: Site,
    readonly rig: ForgeRig,
  ) {}

  static async open(
    t: Test,
    rig: ForgeRig,
    more: { init?: string; settings?: object; text?: string; poll?: string } = {},
  ) {
    const root = temporaryFolder(t);
    if (more.text) writeFileSync(join(root, 'BOARD.md'), more.text);
    const tracker = new Tracker(await Site.open(t, {}, { root, init: more.init }), rig);
    tracker.configure({ poll: more.poll }, more.settings);
    return tracker;
  }

  configure(forge: object, settings: object = {}): void {
    const all = { ...this.rig.settings, issues: { label: 'agents' }, ...forge };
    this.site.configure({ forge: all, ...settings });
  }

  sync(): Promise<any> {
    return this.site.json('forge sync');
  }

  async cards(): Promise<any[]> {
    const all = await this.site.json('list --archived');
    return all.filter(({ fields }: any) => fields.Issue);
  }

  /** The issue's card, or undefined. It throws if there are two. */
  async card(number: number): Promise<any> {
    const own = (await this.cards()).filter(({ fields }) => fields.Issue.endsWith(`/${number}`));
    if (own.length > 1) throw new Error(`issue ${number} has ${own.length} cards`);
    return own[0];
  }

  /** The issue's card after a sync. */
  async synced(number: number): Promise<any> {
    await this.sync();
    return this.card(number);
  }

  async brief(number: number): Promise<string> {
    return (await this.site.call('context', { id: (await this.card(number)).id })).context;
  }

  /** Stops the owner, and runs `meanwhile` before another can start. */
  async whileStopped(meanwhile: () => unknown): Promise<void> {
    await this.site.json('stop');
    await meanwhile();
  }

  forgetState(): Promise<void> {
    return this.whileStopped(() => {
      const names = readdirSync(this.site.path('.supercode'));
      const files = names.filter((name) => name.startsWith('local-state.'));
      if (files.length === 0) throw new Error(`no local state among ${names.join(', ')}`);
      for (const name of files) rmSync(this.site.path(`.supercode/${name}`));
    });
  }
}
