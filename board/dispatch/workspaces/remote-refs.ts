// Reads, fetches and moves a remote's refs, with no prompts and with a time limit.
import { FETCH_FLAGS, type Git, type GitCall } from '../../git/git.js';

const ANSWER_MS = 20_000;
const TRANSFER_MS = 300_000;

/** A fetch brings objects and changes no ref, whatever the user's settings say. */
const FETCH = ['fetch', '--quiet', ...FETCH_FLAGS];
const PUSH = ['push', '--porcelain', '--no-follow-tags', '--recurse-submodules=no', '--signed=no'];

/** The commit of each ref that `git ls-remote` has listed. */
export function commitsIn(listing: string): Map<string, string> {
  const lines = [...listing.matchAll(/^([0-9a-f]{40,64})\t(.+)$/gm)];
  return new Map(lines.map(([, commit = '', ref = '']) => [ref, commit]));
}

export class RemoteRefs {
  private readonly overNetwork: GitCall;

  /** `hasSshSetting` says whether `core.sshCommand` is set. */
  constructor(
    readonly git: Git,
    readonly name: string,
    hasSshSetting: boolean,
  ) {
    const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
    const hasOwnSsh = GIT_SSH_COMMAND || GIT_SSH || hasSshSetting;
    const env: GitCall['env'] = hasOwnSsh ? {} : { GIT_SSH_COMMAND: 'ssh -o BatchMode=yes' };
    this.overNetwork = { env, isRemote: true };
  }

  async refs(patterns: readonly string[]): Promise<Map<string, string>> {
    return commitsIn(await this.list(patterns));
  }

  /** Takes commits or refs. `deepenBy` brings that many more commits of a shallow clone's history. */
  async fetch(commits: readonly (string | null)[], deepenBy?: number): Promise<void> {
    const wanted = commits.filter((commit) => commit !== null);
    if (wanted.length === 0) return;
    const flags = deepenBy === undefined ? [] : [`--deepen=${deepenBy}`];
    await this.transfer([...FETCH, ...flags, '--', this.name, ...wanted]);
  }

  /** Sets each ref to its commit, wherever it stands. Null deletes it. */
  async setRefs(commits: ReadonlyMap<string, string | null>): Promise<void> {
    const refspecs = [...commits].map(([ref, commit]) => `${commit ?? ''}:${ref}`);
    await this.push('--force', refspecs);
  }

  protected list(patterns: readonly string[]): Promise<string> {
    const call = { ...this.overNetwork, timeoutMs: ANSWER_MS };
    return this.git.run(['ls-remote', '--symref', '--', this.name, ...patterns], call);
  }

  protected push(force: string, refspecs: readonly string[]): Promise<void> {
    return this.transfer([...PUSH, force, '--', this.name, ...refspecs]);
  }

  private async transfer(args: readonly string[]): Promise<void> {
    await this.git.run(args, { ...this.overNetwork, timeoutMs: TRANSFER_MS });
  }
}
