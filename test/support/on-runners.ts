// Moves the workers of a test that was written for local ones to a runner, as a user would.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Test } from 'tap';
import { Cluster, temporalSkip } from './cluster.js';
import { type Placement, Site } from './dispatch.js';
import { Repo, addRemote } from './git.js';

/** More than any test's owner lets run, so that the owner's caps are what is tested. */
const SLOTS = 16;
const FILE_MS = 600_000;

/** A runner's clone does not have the user that the owner's repository is configured with. */
const IDENTITY = {
  GIT_AUTHOR_NAME: 'Dana',
  GIT_COMMITTER_NAME: 'Dana',
  EMAIL: 'dana@example.com',
};

function reposOf(t: Test, site: Site): Record<string, string> {
  if (!existsSync(site.path('.git'))) return {};
  const repo = new Repo(site.root);
  if (repo.git('remote') === '') addRemote(t, repo);
  return { [basename(site.root)]: repo.git('remote', 'get-url', 'origin') };
}

async function onRunner(t: Test): Promise<Placement> {
  const cluster = await Cluster.open(t);
  const { engine, pool } = cluster;
  return {
    place(site, settings: { workers?: Record<string, any> }) {
      if (!settings.workers) return settings;
      const [policies, workers]: Record<string, object>[] = [{}, {}];
      for (const [name, { command, setup, env, ...policy }] of Object.entries(settings.workers)) {
        workers![name] = { command, setup, env };
        policies![name] = { ...policy, pool };
      }
      if (cluster.runners.length === 0)
        cluster.runner({ max_parallel: SLOTS, repos: reposOf(t, site), workers }, IDENTITY);
      return { ...settings, engine, workers: policies };
    },
    async ready(site) {
      if (cluster.runners.length > 0) await cluster.joined(site);
    },
  };
}

/** Loads test files, whose sites then have every worker on a runner. */
export async function againOnRunners(t: Test, ...files: (() => Promise<unknown>)[]) {
  const skip = temporalSkip();
  if (skip) return t.pass('the same on runners', { skip });
  // Each test starts a runner, so a file takes several times as long as it does locally.
  t.setTimeout(FILE_MS);
  Site.placeWith = onRunner;
  for (const load of files) await load();
}
