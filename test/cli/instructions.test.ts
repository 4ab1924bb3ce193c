import t from 'tap';
import { parseCommand } from '../../board/cli/command.js';
import { temporaryFolder } from '../support/folders.js';
import { INSTALLATION } from '../support/installation.js';
import { matches } from '../support/matches.js';
import { Project, boardOf, idOf } from '../support/project.js';

t.test('the guide needs no board, and each of its commands works on one', async (t) => {
  const project = new Project(t, temporaryFolder(t));
  const { code, stdout: guide } = await project.run('instructions');
  t.equal(code, 0);
  t.ok(guide.split('\n').length < 50);
  t.notMatch(guide, /\s\/\w/, 'it has no absolute path');

  const acceptance = '\n### Acceptance\n\n- [ ] It exports\n';
  project.write('BOARD.md', boardOf('Export invoices') + acceptance);
  await project.json('init');
  const ada = await project.connect();
  for (const name of ['ada', 'coder']) await ada.call('message register', { name });
  const question = await ada.call('message send', { to: 'coder', text: 'Which currency?' });
  const other = await ada.call('create', { title: 'Other' });
  const stands: Record<string, string> = { ID: idOf(1), OTHER: other.id, NAME: 'ada' };

  const commands = [...guide.matchAll(/^supercode (.*?)(?: +#.*)?$|`supercode (\w+ \w+)`/gm)];
  t.ok(commands.length > 15);
  for (const [, line, inline] of commands) {
    const argv = (line ?? inline)!
      .match(/"[^"]*"|\S+/g)!
      .map((word) => stands[word] ?? word.replaceAll('"', ''));
    // Parsed here and sent on one connection, which spares a process for each.
    const terminal = { interactive: false, color: false, columns: null };
    const command = await parseCommand({ argv, terminal }, INSTALLATION);
    if (command.kind !== 'invoke') throw new Error(`${argv.join(' ')} is not a call`);
    const { name, input } = command.invocation;
    const value: any = await ada.call(name as never, input as never, { actor: 'coder' });
    matches(t, command.succeeded(value, []), { code: 0 }, argv.join(' '));
    if (name === 'claim') t.equal(value.id, idOf(1));
    if (name === 'create') stands['ID'] = value.id;
    if (name === 'message send') stands['MESSAGE'] = value.id;
    if (name === 'message inbox') stands['MESSAGE'] = question.id;
  }
  matches(t, await ada.call('show', { id: idOf(1) }), { task: { status: 'done' } });
});
