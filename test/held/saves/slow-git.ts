import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import type { Test } from 'tap';
import { temporaryFolder } from '../../support/folders.js';
import { Project, boardOf, idOf } from '../../support/project.js';
import { until } from '../../support/until.js';

/** Options for a call whose owner runs `script` before each git command. */
export function spyingOnGit(project: Project, script: string) {
  const real = execFileSync('sh', ['-c', 'command -v git']).toString().trim();
  project.write('slow/git', `#!/bin/sh\n${script}\nexec "${real}" "$@"\n`);
  chmodSync(project.path('slow/git'), 0o755);
  return { env: { PATH: `${project.path('slow')}:${process.env.PATH}` } };
}

/** A project whose owner has read an old buffer, and has asked a git that answers once `gate` exists. */
export async function askingGit(t: Test): Promise<Project> {
  const project = new Project(t, temporaryFolder(t));
  const git = (...words: string[]) => execFileSync('git', words, { cwd: project.root });
  const [asked, gate] = [project.path('asked'), project.path('gate')];
  const wait = `touch "${asked}"; while [ -d "${project.root}" ] && [ ! -e "${gate}" ]; do sleep 0.05; done`;
  const slow = spyingOnGit(project, `case "$*" in *hash-object*) ${wait};; esac`);
  git('init', '-q');
  project.write('BOARD.md', boardOf('One', 'Two'));
  await project.json('init');
  project.write(
    '.supercode/kanban/dispatch.yaml',
    'default_worker: a\nworkers: {a: {command: [a]}}',
  );
  const buffer = project.read();
  await project.json(['comment', idOf(1), 'Report', '--as', 'agent']);
  await project.json('stop');

  // An index that is newer than the save leaves open who wrote the file.
  project.write('BOARD.md', `${buffer}\nTyped\n`);
  git('add', 'slow');
  t.equal((await project.json('list', slow)).length, 2);
  await until('git is asked', () => existsSync(asked));
  return project;
}
