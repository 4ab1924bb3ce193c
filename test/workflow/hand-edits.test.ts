import t from 'tap';
import { matches } from '../support/matches.js';
import { newProject } from '../support/project.js';
import { TEAM_WORKFLOW } from '../support/workflow-file.js';

t.test('a hand edit stands against a rule, also after the next write', async (t) => {
  const project = await newProject(t, '## Ready\n\n- [ ] One\n- [ ] Two\n');
  project.write('BOARD.md.workflow.yaml', TEAM_WORKFLOW.replace('[ada]', '[bob]'));
  const ada = await project.connect();
  matches(t, await ada.call('complete', { ids: ['One'] }), [{ error: { code: 'against_rule' } }]);
  project.edit('[ ] One', '[x] One');
  await ada.call('comment', { id: 'Two', text: 'Later' });
  t.match(project.read(), '[x] One');
  matches(t, await ada.call('check'), [{ message: /Only a lead ships/ }]);
});
