// `doctor`: runs the checks of every part at once. It does so in the owner, whose environment is the
// one that counts, and in the caller's process only if no owner answers.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { configOf } from '../../backings/config.js';
import { TrackedFile } from '../../backings/tracked-file.js';
import { yamlTextOf } from '../../backings/yaml/read-yaml.js';
import type { DoctorCheckJson, DoctorJson } from '../../contract/doctor-verbs.js';
import { DEFAULT_SETTINGS, type Settings, readSettings } from '../../dispatch/settings.js';
import type { Home } from '../../home/paths.js';
import { requireTrusted } from '../../home/trust.js';
import { joined } from '../../model/content.js';
import { type ErrorJson, attempt, toWorkflowError } from '../../model/errors.js';
import { describeProblem } from '../../model/problems.js';
import { readableOutput } from '../../model/terminal-text.js';
import type { Caller, Services } from '../context.js';
import { checkBoards } from './boards.js';
import { type Check, type Setup, about, failure, notSetUp, ok } from './checks.js';
import { checkEngine } from './engine.js';
import { checkForge } from './forge.js';
import { checkGit } from './git.js';
import { checkCaller, checkFolder, checkOtherDisks, checkOwner } from './home.js';
import { checkRemotes } from './remote.js';
import { checkWorkers } from './workers.js';

type Part = readonly [DoctorCheckJson['part'], () => Check[] | Promise<Check[]>];

/** A message may quote git, a server or a file. */
function presentable(text: string): string {
  return readableOutput(text).replaceAll(/(?<=:\/\/)[^\s/]+@/g, '');
}

/** A check that throws is a failure of its own part, and the other parts are still reported. */
async function runPart([part, run]: Part): Promise<DoctorCheckJson[]> {
  const checks = await Promise.resolve()
    .then(run)
    .catch((error: unknown) => {
      const { message, hint } = toWorkflowError(error);
      return [failure('error', message, hint)];
    });
  return checks.map(({ name, subject = null, state, message, fix }) => ({
    part,
    name,
    subject,
    state,
    message: presentable(message),
    fix: fix && presentable(fix),
  }));
}

async function examine(setup: Setup, ofHome: readonly Part[1][]): Promise<DoctorJson> {
  const parts: Part[] = [
    ['git', () => checkGit(setup)],
    ['remote', () => checkRemotes(setup)],
    ...ofHome.map((run): Part => ['home', run]),
    ['home', () => checkOtherDisks(setup)],
    ['workers', () => checkWorkers(setup)],
    ['forge', () => checkForge(setup)],
    ['engine', () => checkEngine(setup)],
  ];
  return { checks: (await Promise.all(parts.map(runPart))).flat() };
}

function checkSettings(home: Home, fault: string | null): Check[] {
  if (fault !== null) return [failure('settings', fault, 'Correct that file.')];
  return existsSync(home.dispatchSettings) ? [ok('settings', 'dispatch.yaml is valid')] : [];
}

export function doctor(services: Services, caller: Caller): Promise<DoctorJson> {
  const { home, dispatcher } = services;
  dispatcher.refreshSettings();
  const boards = services.boards
    .all()
    .flatMap(({ slug, board }) => (board ? { slug, config: board.identity.config } : []));
  const problem = dispatcher.settingsProblem;
  const hasNoGoodSettings = problem && isDeepStrictEqual(dispatcher.settings, DEFAULT_SETTINGS);
  const settings = hasNoGoodSettings ? null : dispatcher.settings;
  const owner = { services, caller };
  return examine({ home, cwd: caller.cwd, owner, boards, settings }, [
    () => checkFolder(home),
    () => checkOwner(services),
    () => checkBoards(owner),
    () => checkSettings(home, problem && describeProblem(problem)),
    () => checkCaller(caller.program),
  ]);
}

function settingsOnDisk({ dispatchSettings: path }: Home): Settings | string {
  const file = new TrackedFile(path);
  const read = attempt(
    () => (file.refresh(), readSettings(yamlTextOf(joined(file.content ?? [])))),
  );
  if ('error' in read) return read.error.message;
  const { done } = read;
  return 'settings' in done
    ? done.settings
    : describeProblem({ path, line: done.line, message: done.problem });
}

interface WithoutOwner {
  readonly home: Home;
  readonly cwd: string;
  readonly program: 'native' | undefined;
  /** Why no owner answers. Null if there is no home to have one. */
  readonly ownerFailure: ErrorJson | null;
}

/** It opens no board. Of a home that is not trusted it reads nothing, since that names commands. */
export function doctorWithoutOwner(call: WithoutOwner): Promise<DoctorJson> {
  const { home, cwd, program, ownerFailure } = call;
  const empty = { home, cwd, owner: null, boards: [] };
  const ofCaller = (): Check[] => checkCaller(program);
  if (!ownerFailure) {
    const noBoard = notSetUp('folder', `${home.noBoard().message}; \`init\` makes one`);
    return examine({ ...empty, settings: DEFAULT_SETTINGS }, [() => [noBoard], ofCaller]);
  }
  if ('error' in attempt(() => requireTrusted(home)))
    return examine({ ...empty, settings: null }, [() => checkFolder(home), ofCaller]);
  const configs = home.slugs().map((slug) => ({ slug, ...attempt(() => configOf(home, slug)) }));
  const boards = configs.flatMap((read) =>
    'done' in read && read.done ? { slug: read.slug, config: read.done } : [],
  );
  const unreadable = configs.flatMap((read) =>
    'error' in read
      ? about(read.slug, [failure('board', read.error.message, read.error.hint)])
      : [],
  );
  const read = settingsOnDisk(home);
  const [settings, fault] = typeof read === 'string' ? [null, read] : [read, null];
  const noOwner = `${ownerFailure.message}; no board was opened`;
  return examine({ ...empty, boards, settings }, [
    () => checkFolder(home),
    () => [failure('owner', noOwner, ownerFailure.hint), ...unreadable],
    () => checkSettings(home, fault),
    ofCaller,
  ]);
}
