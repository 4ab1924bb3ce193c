import { type Git, type GitCall, fieldsOf, inputOf } from './git.js';
import type { Destination, Unpushed } from './push-plan.js';
import type { GitConfig } from './repository.js';

/** A remote's commits, by branch. */
export type Tips = ReadonlyMap<string, string>;

const NAMES_ONLY = ['-r', '-z', '--name-only', '--no-renames', '--ignore-submodules=none'];

function tipsIn(output: string, prefix: string): Tips {
  const pairs = fieldsOf(output, '\n').map((line) => line.split('\t'));
  return new Map(pairs.map(([commit = '', ref = '']) => [ref.slice(prefix.length), commit]));
}

/** One branch on a remote, and how a local commit stands to it. */
export class Remote {
  private readonly overNetwork: GitCall;

  constructor(
    private readonly git: Git,
    readonly destination: Destination,
    config: GitConfig,
    timeoutMs: number,
  ) {
    const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
    const hasOwnSsh = GIT_SSH_COMMAND || GIT_SSH || config.has('core.sshcommand');
    const env: GitCall['env'] = hasOwnSsh ? {} : { GIT_SSH_COMMAND: 'ssh -o BatchMode=yes' };
    this.overNetwork = { env, timeoutMs, isRemote: true };
  }

  /** As of the last fetch or push. */
  async rememberedTips(): Promise<Tips> {
    const prefix = `refs/remotes/${this.destination.remote}/`;
    const args = ['for-each-ref', '--format=%(objectname)%09%(refname)', prefix];
    return tipsIn(await this.git.run(args), prefix);
  }

  async actualTips(): Promise<Tips> {
    const args = ['ls-remote', '--heads', '--', this.destination.remote];
    return tipsIn(await this.git.run(args, this.overNetwork), 'refs/heads/');
  }

  /** The commits up to `tip` that none of `published` contains. Those may be unknown here. */
  async commitsBeyond(published: readonly string[], tip: string): Promise<Unpushed[]> {
    const range = inputOf([tip, ...published.map((commit) => `^${commit}`)], '\n');
    const listArgs = ['rev-list', '--timestamp', '--parents', '--ignore-missing', '--stdin'];
    const commits = new Map(
      fieldsOf(await this.git.run(listArgs, { input: range }), '\n').map((line) => {
        const [time, id = '', ...parents] = line.split(' ');
        return [id, { time: Number(time), isMerge: parents.length > 1, files: [] as string[] }];
      }),
    );
    if (commits.size === 0) return [];
    const ids = [...commits.keys()];
    const diffArgs = ['diff-tree', '--stdin', '--always', '--root', '-c', ...NAMES_ONLY];
    let index = -1;
    for (const field of fieldsOf(await this.git.run(diffArgs, { input: inputOf(ids, '\n') }))) {
      if (field === ids[index + 1]) index += 1;
      else commits.get(ids[index] ?? '')?.files.push(field);
    }
    return [...commits.values()];
  }

  async filesBetween(from: string, to: string): Promise<string[]> {
    return fieldsOf(await this.git.run(['diff-tree', ...NAMES_ONLY, from, to]));
  }

  /** Sends this commit, whatever the branch has gained since, and nothing that settings would add. */
  async push(commit: string): Promise<void> {
    const { remote, branch } = this.destination;
    const flags = ['--no-follow-tags', '--recurse-submodules=no', '--signed=no'];
    const args = ['push', ...flags, '--', remote, `${commit}:refs/heads/${branch}`];
    await this.git.run(args, this.overNetwork);
  }
}
