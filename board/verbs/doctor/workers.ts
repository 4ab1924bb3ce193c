// Checks that the commands in `dispatch.yaml` could be started, without running any of them.
import { constants } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';
import { statOf } from '../../backings/tracked-file.js';
import { workspaceNamed } from '../../dispatch/placement.js';
import { type Settings, workerNamed } from '../../dispatch/settings.js';
import { USUAL_PATH } from '../../dispatch/worker-environment.js';
import { checkoutAround } from '../../home/repository.js';
import { excerpt, shellWord } from '../../model/text.js';
import { dispatchState } from '../dispatch/dispatching.js';
import { verbOn } from './boards.js';
import { type Check, RESTART, type RunningOwner, type Setup, UNCHECKED } from './checks.js';
import { about, failure, notSetUp, ok, warning } from './checks.js';
import { mayAccess } from './home.js';

interface Command {
  /** Its key in the settings. */
  readonly name: string;
  /** Whose it is, as in "coder's setup". */
  readonly label: string;
  readonly words: readonly string[] | null;
  /** The PATH of a worker's own `env`. */
  readonly path?: string | undefined;
  /** Where it runs, or what its workspace is a copy of. Null for a workspace that starts empty. */
  readonly folder: string | null;
}

function isFile(path: string): boolean {
  return mayAccess(path, constants.F_OK) && (statOf(path)?.isFile() ?? false);
}

/** Only the program is shown, since its arguments may hold a secret. */
function checkCommand({ name, label, words, path, folder }: Command): Check[] {
  const program = words?.[0];
  if (program === undefined) return [];
  const isInWorkspace = name !== 'notify';
  if (program === 'supercode' && isInWorkspace) return [ok(name, `${label} is this supercode`)];
  const isPath = program.includes('/');
  const folders = isPath ? ['.'] : (path ?? process.env['PATH'] ?? USUAL_PATH).split(delimiter);
  const files = folders
    .filter((each) => folder !== null || isAbsolute(each) || isAbsolute(program))
    .map((each) => resolve(folder ?? '/', each, program))
    .filter(isFile);
  const found = files.find((file) => mayAccess(file, constants.X_OK));
  if (found) return [ok(name, `${label} is ${found}`)];
  if (files[0]) {
    const fix = `Run \`chmod +x ${shellWord(files[0])}\`.`;
    return [failure(name, `${label}, ${files[0]}, is not executable`, fix)];
  }
  const named = `${label}, "${excerpt(program.split(/[\s=]/, 1).join(''), 200)}",`;
  if (/^~|^\$|[\s=]/.test(program)) {
    const fix = 'Give the full path, and each argument as an item of the list.';
    return [failure(name, `${named} is not found, and no shell expands or splits it`, fix)];
  }
  const fullPath = 'give its full path in dispatch.yaml';
  if (!isPath)
    return [failure(name, `${named} is not on the PATH`, `Install it, or ${fullPath}. ${RESTART}`)];
  if (isAbsolute(program) || !isInWorkspace)
    return [failure(name, `${named} does not exist`, `Put it there, or ${fullPath}.`)];
  // `setup`, or the card's own work, may put it there.
  const message = `${named} is looked for in each workspace, and a new one does not have it`;
  return [warning(name, message, `See that it gets there, or ${fullPath}.`)];
}

function checkCommands({ home, boards }: Setup, settings: Settings): Check[] {
  const checkout = checkoutAround(boards[0]?.config.path ?? home.path) ?? checkoutAround(home.path);
  const top = checkout?.top ?? null;
  const ofWorkers = Object.entries(settings.workers).flatMap(([worker, given]) => {
    const workspace = workspaceNamed(given.workspace);
    const env: Readonly<Record<string, string>> = given.env;
    const folder =
      workspace.kind === 'scratch' ? null : resolve(top ?? home.path, workspace.path ?? '.');
    const checks = (['command', 'setup'] as const).flatMap((name) =>
      checkCommand({
        name,
        label: `${worker}'s ${name}`,
        words: given[name],
        path: env['PATH'],
        folder,
      }),
    );
    const taker = given.pool ? `the runners of pool ${given.pool}` : 'live agents';
    return about(
      worker,
      given.command ? checks : [ok('command', `${worker}'s cards go to ${taker}`), ...checks],
    );
  });
  return [
    ...ofWorkers,
    ...checkCommand({ name: 'land', label: 'land', words: settings.land, folder: top }),
    ...checkCommand({ name: 'notify', label: 'notify', words: settings.notify, folder: home.path }),
  ];
}

/** Settings whose `reviewer` or `default_worker` names no worker are invalid, so only lanes are left. */
async function checkDispatching(owner: RunningOwner, settings: Settings): Promise<Check[]> {
  const { services } = owner;
  const boards = services.boards.all().flatMap(({ board }) => board ?? []);
  // This reads the last save of each workflow file. The home's checks report a board that fails.
  await Promise.allSettled(boards.map((board) => board.readyToRead()));
  return boards.flatMap((board) => {
    const { slug } = board;
    const lanes = board.workflow.lanes.flatMap(({ name, worker }) => {
      if (!worker || workerNamed(settings, worker)) return [];
      const message = `lane "${excerpt(name)}" of board ${slug} names "${excerpt(worker)}", which is no worker here`;
      const fix = `Add it under \`workers\` in dispatch.yaml, or correct ${board.workflowFile.path}.`;
      return warning('lanes', message, fix);
    });
    const { dispatching: isOn, draining } = dispatchState(services, slug);
    const turnOn = verbOn(slug, 'dispatching on', owner);
    const state = !isOn
      ? notSetUp('dispatching', `dispatching is off for board ${slug}; ${turnOn} starts it`)
      : draining
        ? warning(
            'dispatching',
            `no run starts on board ${slug}, since \`drain\` was run`,
            `Run ${turnOn}.`,
          )
        : ok('dispatching', `dispatching is on for board ${slug}`);
    return about(slug, [...lanes, state]);
  });
}

export async function checkWorkers(setup: Setup): Promise<Check[]> {
  const { home, settings, owner } = setup;
  if (!settings) return [UNCHECKED];
  const checks = checkCommands(setup, settings);
  const unsent = owner?.services.dispatcher.notices.failure;
  if (unsent)
    checks.push(warning('notices', unsent, `Correct that command; ${home.log} has each notice.`));
  // In a clone that runs no workers, the workers that lanes name are another machine's.
  if (Object.keys(settings.workers).length === 0)
    return [notSetUp('command', 'dispatch.yaml names no worker'), ...checks];
  return [...checks, ...(owner ? await checkDispatching(owner, settings) : [])];
}
