import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Test } from 'tap';
import { temporaryFolder } from '../support/folders.js';
import { Project } from '../support/project.js';

/** A folder is named for the version of its local state, or else of the format that it holds. */
export function copyOfFixture(t: Test, version: number | string = 1): Project {
  const fixture = join(import.meta.dirname, `version-${version}`);
  const project = new Project(t, temporaryFolder(t));
  cpSync(fixture, project.root, { recursive: true, filter: (path) => !path.endsWith('/home') });
  cpSync(join(fixture, 'home'), project.path('.supercode'), { recursive: true });
  return project;
}
