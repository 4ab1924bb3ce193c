// Git's settings. Every commit, fetch and push needs them, so git is asked again only once a file
// that they come from has changed.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Git } from '../git/git.js';
import { systemCode } from '../model/errors.js';

/** Git's settings, by key as `git config --list` spells it. */
export type GitConfig = ReadonlyMap<string, string>;

/** Git does not say where it would look for a system file that does not exist yet. */
const MAX_AGE_MS = 60_000;
const FILE_ORIGIN = 'file:';

interface Reading {
  readonly config: GitConfig;
  readonly files: readonly string[];
  /** Null if the settings may depend on more than this. */
  readonly inputs: string | null;
  readonly at: number;
}

/** By the top of the working tree. */
const readings = new Map<string, Reading>();

function userFiles(): string[] {
  const { HOME = '/', XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = process.env;
  const global = [`${HOME}/.gitconfig`, `${XDG_CONFIG_HOME || `${HOME}/.config`}/git/config`];
  return [
    GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    ...(GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : global),
  ];
}

/** Texts are compared, since two quick changes can leave a file with the same stamp. */
function inputsOf(files: readonly string[]): string {
  const variables = Object.keys(process.env).filter((name) => name.startsWith('GIT_CONFIG'));
  const texts = files.map((path) => {
    try {
      return readFileSync(path, 'latin1');
    } catch (error) {
      if (systemCode(error) === undefined) throw error;
      return systemCode(error);
    }
  });
  return JSON.stringify([files, texts, variables.map((name) => [name, process.env[name]])]);
}

/** `git` runs in `root`, and `ownFiles` are where that repository keeps its settings. */
export async function configOf(
  git: Git,
  root: string,
  ownFiles: readonly string[],
): Promise<GitConfig> {
  const last = readings.get(root);
  const usual = [...userFiles(), ...ownFiles].map((path) => resolve(root, path));
  const files = [...new Set([...usual, ...(last?.files ?? [])])];
  const [inputs, at] = [inputsOf(files), performance.now()];
  if (last?.inputs === inputs && at - last.at < MAX_AGE_MS) return last.config;

  // simple-git's `listConfig` lets an included file override the lines after its include.
  const listed = await git.run(['config', '--list', '-z', '--show-origin']);
  const config = new Map<string, string>();
  const origins = new Set<string>();
  for (const [, origin = '', setting = ''] of listed.matchAll(/([^\0]*)\0([^\0]*)\0/g)) {
    const [key = '', ...value] = setting.split('\n');
    config.set(key, value.join('\n'));
    if (origin.startsWith(FILE_ORIGIN))
      origins.add(resolve(root, origin.slice(FILE_ORIGIN.length)));
  }
  // An included file may not exist yet, or apply on some branches only.
  const hasIncludes = [...config.keys()].some((key) => /^include(?:if)?\./.test(key));
  const isRepeatable =
    !hasIncludes &&
    [...origins].every((path) => files.includes(path)) &&
    inputsOf(files) === inputs;
  readings.set(root, { config, files: [...origins], inputs: isRepeatable ? inputs : null, at });
  return config;
}
