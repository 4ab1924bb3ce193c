// The code that keeps each promise of overview.md, how to switch it off, and the test that then fails.

export interface Guard {
  /** The promise's number, and which part of it. */
  readonly name: string;
  /** Under `board/`. */
  readonly file: string;
  /** Text that the file has once, and what replaces it. */
  readonly on: string;
  readonly off: string;
  /** A file under `test/`, and part of the title at each level of nesting. */
  readonly test: readonly [file: string, title: string, ...nested: string[]];
  /** Where a loop makes several tests of that title, the start of the one to run. */
  readonly variant?: string;
}

export const GUARDS: readonly Guard[] = [
  {
    name: '1 lost state',
    file: 'state/schema.ts',
    on: 'if (!isDamage(error)) throw error;',
    off: 'throw error;',
    test: ['owner/life-cycle.test.ts', 'deleted or damaged local state loses no card'],
  },
  {
    name: '1 deleted cards',
    file: 'held/saves/git-checks.ts',
    on: 'if (!wasLocked && !isNoted) return false;',
    off: 'return false;',
    test: ['held/freshness.test.ts', 'an older board that git brings back is the board'],
  },
  {
    name: '2 reads',
    file: 'verbs/open-board.ts',
    on: 'await board.readyToRead();',
    off: 'if (board.cards.size === 0) await board.readyToRead();',
    test: ['held/freshness.test.ts', 'a read right after a save never gives the text before it'],
  },
  {
    name: '3 reads',
    file: 'verbs/open-board.ts',
    on: 'await board.readyToRead();',
    off: `await board.readyToRead(); require('node:fs').appendFileSync(board.identity.config.path, ' ');`,
    test: ['verbs/text.test.ts', 'reading changes nothing'],
  },
  {
    name: '3 lines',
    file: 'backings/markdown/write-fields.ts',
    on: 'return replaceRange(line, field.valueRange, touchesKey ? ` ${value}` : value);',
    off: 'return `${field.key}: ${value}`;',
    test: ['verbs/text.test.ts', 'changing a field changes its line alone'],
  },
  {
    name: '3 upkeep',
    file: 'verbs/write/claims.ts',
    on: "actor: 'supercode'",
    off: "actor: ''",
    test: [
      'owner/sleep.test.ts',
      'a lease counts only the time',
      'upkeep has its own name as the author',
    ],
    variant: 'on markdown',
  },
  {
    name: '4 file',
    file: 'backings/durable.ts',
    on: 'if (syncs) fs.fsyncSync(fd);',
    off: '',
    test: ['held/durability.test.ts', 'a file and then its folder are fsynced before the answer'],
  },
  {
    name: '4 folder',
    file: 'backings/replacement.ts',
    on: 'if (!next || dirname(next.target) !== dirname(step.target))',
    off: 'if (false)',
    test: ['held/durability.test.ts', 'a file and then its folder are fsynced before the answer'],
  },
  {
    name: '4 database',
    file: 'backings/sqlite/board-connection.ts',
    on: 'board.synchronous = FULL',
    off: 'board.synchronous = NORMAL',
    test: ['held/durability.test.ts', 'a database is set to fsync each commit'],
  },
  {
    name: '4 once',
    file: 'verbs/run-write.ts',
    on: 'earlierTry() ?? run(draft)',
    off: 'run(draft)',
    test: ['faults/crash.test.ts', 'is there once, whichever step the owner dies at'],
    variant: 'markdown: comment',
  },
  {
    name: '4 refusal',
    file: 'held/write-queue.ts',
    on: 'draft.effects.length > 0 || !(error instanceof WorkflowError)',
    off: '!(error instanceof WorkflowError)',
    test: ['held/durability.test.ts', 'a write that is refused half way leaves nothing'],
  },
  {
    name: '5 writes',
    file: 'held/write-queue.ts',
    on: 'this.waiting.push({',
    off: 'for (const each of this.waiting.splice(0)) each.resolve({ warnings: [], landings: [], answer: {} }); this.waiting.push({',
    test: ['held/writes.test.ts', 'parallel writers queue, and none is lost'],
    variant: 'O2, sqlite',
  },
  {
    name: '5 saves',
    file: 'backings/replacement.ts',
    on: 'if (contentStamp(stats) === read) {',
    off: 'if (true) {',
    test: ['held/saves/late-saves.test.ts', 'a save in the last moment is merged'],
    variant: 'markdown',
  },
  {
    name: '6 lock',
    file: 'held/home-lock.ts',
    on: '; BEGIN EXCLUSIVE',
    off: '',
    test: ['held/home-lock.test.ts', 'one process has the lock, until it is killed'],
  },
  {
    name: '6 epoch',
    file: 'state/local-state.ts',
    on: 'if (this.isDisplaced()) throw',
    off: 'if (false) throw',
    test: ['owner/life-cycle.test.ts', 'a displaced owner can write nothing more'],
  },
  {
    name: '7 git waits',
    file: 'verbs/run-write.ts',
    on: 'if (spec.reversesSaves) await board.saveSettled();',
    off: 'await board.gitChecks.answered();',
    test: ['held/saves/slow-git.test.ts', 'no caller waits while git is asked'],
  },
  {
    name: '7 git pushes',
    file: 'publish/remote-sync.ts',
    on: 'reasonNotToPush(remote.destination, commits, changed, isBoardFile) ??',
    off: '',
    test: ['publish/push.test.ts', 'staged work stays staged, and their commit is not pushed'],
  },
  {
    name: '7 forge',
    file: 'verbs/run-write.ts',
    on: 'await board.caughtUp();',
    off: 'await (await services.forge())?.sync(); await board.caughtUp();',
    test: ['forge/service.test.ts', 'a forge that fails slows no verb'],
  },
  {
    name: '7 engine',
    file: 'cluster/owner/remote-engine.ts',
    on: 'context.handedOver(run.fault?.message ?? run.link?.trouble ?? null);',
    off: 'if (run.fault) context.handedOver(run.fault.message);',
    test: ['cluster/engine-offline.test.ts', 'answers while the engine cannot be reached'],
  },
  {
    name: '8 claims',
    file: 'workflow/start.ts',
    on: "if (opensRun && !isAwaited && card.status === 'running' && !card.archived) {",
    off: "if (card.status === 'running') return null; if (false) {",
    test: ['held/writes.test.ts', 'parallel writers queue, and none is lost'],
    variant: 'O2, sqlite',
  },
  {
    name: '8 processes',
    file: 'dispatch/round.ts',
    on: 'busy.has(card.id)',
    off: 'false',
    test: ['dispatch/workers.test.ts', 'no successor starts until all of a run is gone'],
  },
  {
    name: '8 runners',
    file: 'dispatch/process/supervisor.ts',
    on: 'leaseClock() >= this.leaseUntil',
    off: 'false',
    test: ['cluster/runner/alone.test.ts', 'a launch whose lease has lapsed starts nothing'],
  },
  {
    name: '9 cards',
    file: 'held/held-board.ts',
    on: '[backing.problems(), this.workflowFile.definition]',
    off: '[[], this.workflowFile.definition]',
    test: ['verbs/text.test.ts', 'a broken card is reported with its line and kept'],
  },
  {
    name: '9 boards',
    file: 'held/board-slot.ts',
    on: 'this.fault = error;',
    off: 'throw error;',
    test: ['held/freshness.test.ts', 'a broken one leaves the last good'],
  },
  {
    name: '10 shell',
    file: 'dispatch/process/commands.ts',
    on: 'spawn(program, args,',
    off: `spawn('sh', ['-c', ': "' + stdin.split('\\n')[0] + '"; exec "$@"', 'sh', program, ...args],`,
    test: ['dispatch/workers.test.ts', 'text chooses neither a command nor a folder'],
  },
  {
    name: '10 SQL',
    file: 'backings/sqlite/write-card.ts',
    on: 'connection.run(sql, author, body, at,',
    off: `connection.run(sql.replace('?, ?', () => "?, '" + body + "'"), author, at,`,
    test: ['verbs/text.test.ts', 'quotes and SQL stay text in a database'],
  },
  {
    name: '10 page',
    file: 'web/page/markdown/markdown.tsx',
    on: '!SAFE_ADDRESS.test(to)',
    off: 'false',
    test: ['web/page.test.ts', 'the web board in Chromium', 'markup in a card stays inert'],
  },
  {
    name: '10 spreadsheet',
    file: 'interchange/csv/formulas.ts',
    on: "FORMULA.test(cell) ? `'${cell}` : cell",
    off: 'cell',
    test: ['interchange/csv.test.ts', 'none starts a formula'],
  },
  {
    name: '10 terminal',
    file: 'contract/printing.ts',
    on: 'text.replaceAll(CONTROLS, escapeOf)',
    off: 'text',
    test: ['verbs/text.test.ts', 'awkward text stays text, from the command line to the terminal'],
  },
  {
    name: '10 commands',
    file: 'home/trust.ts',
    on: 'const tracked = trackedFileIn(home);',
    off: 'const tracked = undefined;',
    test: ['owner/life-cycle.test.ts', 'a home that came with a clone is refused'],
  },
  {
    name: '10 folders',
    file: 'dispatch/workspaces/locations.ts',
    on: 'if (workspace.path !== null) requireAllowed(path, config);',
    off: '',
    test: ['dispatch/workspaces/locations.test.ts', 'a card cannot lead outside the repository'],
  },
  {
    name: '10 hosts by forge',
    file: 'forge/api/connection.ts',
    on: ' || !isUnder(root, target)',
    off: '',
    test: ['forge/api-faults.test.ts', 'the token stays with the repository'],
  },
  {
    name: '10 hosts by engine',
    file: 'cluster/runner/work.ts',
    on: 'this.repos[name] : undefined;',
    off: 'this.repos[name] : name;',
    test: [
      'cluster/workspaces.test.ts',
      'a worktree follows the owner',
      'a job cannot give the address of a repository',
    ],
  },
  {
    name: '10 forge',
    file: 'forge/issues/facts.ts',
    on: 'const isWriters = await forge.canWrite(issue.author);',
    off: 'const isWriters = true;',
    test: ['forge/issues.test.ts', "an outsider's text needs a writer's word"],
    variant: 'github',
  },
  {
    name: '10 engine',
    file: 'cluster/seal.ts',
    on: 'decipher.final();',
    off: '',
    test: ['cluster/engine-offline.test.ts', 'a sealed message opens only whole, with its key'],
  },
  {
    name: '11 verbs',
    file: 'workflow/transition.ts',
    on: 'isStop ? null : workflowRefusal(board, own, actor, { passesLimit })',
    off: 'null',
    test: ['workflow/one-set-of-rules.test.ts', 'no move that was made enters a full lane'],
  },
  {
    name: '11 dispatcher',
    file: 'dispatch/round.ts',
    on: 'room.take(candidate)',
    off: 'null',
    test: ['workflow/one-set-of-rules.test.ts', 'the dispatcher would start the cards'],
  },
  {
    name: '11 hand edits',
    file: 'held/outside-edits.ts',
    on: 'if (!kind) return [];',
    off: `if (!kind) return [];
      if (before && after?.status === 'done' && board.workflow.rules.length > 0) {
        const [fs, { path }] = [require('node:fs'), this.board.identity.config];
        fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace('[x] ' + after.title, '[ ] ' + after.title));
      }`,
    test: ['workflow/hand-edits.test.ts', 'a hand edit stands'],
  },
  {
    name: '12 near misses',
    file: 'backings/markdown/survey/unread.ts',
    on: 'if (message !== null && !isInRun)',
    off: 'if (false)',
    test: ['backings/markdown/lanes-reading.test.ts', 'what is not read as it may have been meant'],
  },
  {
    name: '13 answers',
    file: 'model/typed-answers.ts',
    on: 'export function withTypedAnswers(card: Card): Card {',
    off: 'export function withTypedAnswers(card: Card): Card { return card;',
    test: ['mail/answers.test.ts', 'questions are answered from another clone'],
  },
  {
    name: '13 work',
    file: 'dispatch/workspaces/pushed-branch.ts',
    on: 'await remote.move(this.name, commit, head);',
    off: '',
    test: ['dispatch/pushed-work.test.ts', 'work is reviewed by its diff in another clone'],
  },
  {
    name: '13 history',
    file: 'history/outgoing.ts',
    on: 'if (rows.length > 0 || base)',
    off: 'if (false)',
    test: ['history/sharing.test.ts', 'every clone, a fresh one too, has the same times'],
  },
];
