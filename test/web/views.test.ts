// "Needs you", the charts and the graph.
import type { Test } from 'tap';
import { Clock, DAY, HOUR } from '../support/clock.js';
import { Site } from '../support/dispatch.js';
import { matches } from '../support/matches.js';
import { refusal } from '../support/project.js';
import { accessibilityFaults } from './accessibility.js';
import { browserTest, openPage } from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)>';

/** Four days, on each of which one more card is added, and all but one are finished. */
async function workFor(site: Site, clock: Clock): Promise<void> {
  for (let day = 1; day <= 4; day += 1) {
    const ids = [];
    for (let at = 0; at <= day; at += 1) ids.push(await site.add(`Day ${day} ${MARKUP}`));
    for (const id of ids.slice(1)) await site.call('goto', { id, status: 'running' });
    clock.advance(day * HOUR);
    await site.call('spend', { amount: day, tokens: 1000, card: ids[1] }, { actor: 'coder' });
    await site.call('complete', { ids: ids.slice(1) });
    clock.advance(DAY - day * HOUR);
  }
}

async function testViews(t: Test): Promise<void> {
  process.env.TZ = 'UTC';
  const clock = new Clock(t, '2026-03-02T08:00:00Z');
  const coder = { command: ['sh', '-c', `echo 'No table ${MARKUP}'; exit 1`] };
  const site = await Site.open(t, { failure_limit: 1, workers: { coder } });
  await workFor(site, clock);
  const { page, faults, press, panel } = await openPage(t, site);
  const row = (title: string) => page.locator('.need', { hasText: title });
  const link = (name: string | RegExp) => page.getByRole('link', { name });

  await t.test('the charts have the numbers of `report --daily`, as text too', async (t) => {
    const { days = [] } = await site.call('report', { since: '2026-03-04', daily: true });
    matches(t, days, [
      { date: '2026-03-04', not_started: 3, in_progress: 0, finished: 3, cost: 3 },
      { date: '2026-03-05', not_started: 4, in_progress: 0, finished: 4, cost: 4 },
      { date: '2026-03-06', not_started: 4, finished: 0, cycle_time: null, cost: 0 },
    ]);
    t.equal(await refusal(site.call('report', { since: '400d', daily: true })), 'over_limit');

    await link('Insights').click();
    await page.locator('.plot canvas').nth(3).waitFor();
    const figure = (name: string) => page.getByRole('region', { name, exact: true });
    t.match(await figure('Throughput').innerText(), '10 cards finished, 0.7 a day');
    t.match(await figure('Cost by card').innerText(), `Day 4 ${MARKUP}\t4.00`);
    t.equal(await page.locator('main img').count(), 0);
    t.strictSame(await accessibilityFaults(page, 'insights'), []);
    await figure('Cycle time').getByText('As a table').press('Enter');
    t.match(await figure('Cycle time').innerText(), /Mar 4\t3h\nMar 5\t4h\nMar 6\t–/);
    await page.getByLabel('Period').selectOption('7');
    await page.getByText('1.4 a day').waitFor();
  });

  await t.test('the graph draws what waits for what, and follows the board', async (t) => {
    await link('Graph').click();
    await page.getByText('No open card waits').waitFor();
    const schema = await site.add(`Schema ${MARKUP}`);
    const api = await site.add('API', { parent: [schema] });
    await site.add('Release', { parent: [api, await site.add('Docs', { parent: [schema] })] });
    await site.add('Elsewhere', { parent: [await site.add('Apart')] });
    await page.locator('.node').nth(5).waitFor();
    const node = (title: string) => page.locator('.node', { hasText: title });
    const [left, right] = [await node(MARKUP).boundingBox(), await node('API').boundingBox()];
    t.ok(left!.x + left!.width < right!.x, 'a blocker stands before what waits for it');
    await page.getByText('As a list').click();
    t.match(await page.locator('.waits').innerText(), `API waits for Schema ${MARKUP}`);
    t.strictSame(await accessibilityFaults(page, 'graph'), []);
    await node('API').press('Enter');
    await panel.getByRole('heading', { name: 'API' }).waitFor();
    await page.getByText('Only around the open card').click();
    await node('Apart').waitFor({ state: 'detached' });
    await node('Release').waitFor();
    t.equal(await page.locator('.node').count(), 3);
  });

  await t.test('each need is dealt with in its row', async (t) => {
    const bob = { actor: 'bob' };
    const DEMO = 'https://example.com/demo?a=1';
    const ids: Record<string, string> = {};
    for (const title of ['Granted', 'Declined', 'Approved', 'Returned', 'Asked'])
      ids[title] = await site.add(title);
    for (const id of [ids.Granted!, ids.Declined!])
      await site.call('request-state', { id, state: 'done', reason: 'QA has passed' }, bob);
    for (const id of [ids.Approved!, ids.Returned!])
      await site.call('request-review', { id, summary: `See ${DEMO}.`, pr_head: 'abc1234' }, bob);
    await site.call('block', { id: ids.Asked!, reason: `Is ${MARKUP} safe?` }, bob);
    const failed = await site.add('Retried', { assignee: 'coder' });
    await site.call('dispatching', { state: 'on' });
    await site.becomes(failed, 'blocked');
    await site.call('dispatching', { state: 'off' });

    await link('Needs you 6').click();
    t.match(await row('Asked').innerText(), `Is ${MARKUP} safe?`);
    t.equal(await row('Approved').getByRole('link').getAttribute('href'), DEMO);
    t.strictSame(await accessibilityFaults(page, 'attention'), []);
    await row('Returned').getByRole('button', { name: 'Review' }).click();
    await page.getByText('You can still approve it or send it back').waitFor();
    t.notMatch(await page.locator('main').innerText(), ids.Returned!, 'in words, with no id');
    await page.goBack();
    await row('Asked').getByLabel('Your answer').fill('Half typed');
    const deal = async (title: string, label: string, text?: string) => {
      await row(title).getByRole('button', { name: label }).last().press('Enter');
      if (text) {
        await page.keyboard.type(text);
        await press('Control+Enter');
      }
      await row(title).waitFor({ state: 'detached' });
      return site.call('show', { id: ids[title] ?? failed });
    };
    t.equal((await deal('Granted', 'Grant')).task.status, 'done');
    t.match((await deal('Declined', 'Decline…', 'Not yet')).comments.at(-1)?.body, 'Not yet');
    t.equal((await deal('Approved', 'Approve abc1234')).task.status, 'done');
    t.equal((await deal('Retried', 'Retry')).task.status, 'ready');
    t.match((await deal('Returned', 'Send back…', 'Add a test')).comments.at(-1)?.body, 'Add a');
    t.equal(await page.getByLabel('Your answer').inputValue(), 'Half typed');
    await page.locator('h1:focus').waitFor();
  });

  await t.test('the other views have no serious fault either', async (t) => {
    await link('Board').click();
    await page.locator('.tile', { hasText: 'Asked' }).waitFor();
    t.strictSame(await accessibilityFaults(page, 'board'), []);
    await page.locator('.tile', { hasText: 'Retried' }).click();
    await panel.getByLabel('Worker log').getByText(MARKUP).waitFor();
    t.strictSame(await accessibilityFaults(page, 'panel'), []);
    await page.locator('.tile', { hasText: 'Asked' }).click();
    t.equal(await panel.getByLabel('Your answer').inputValue(), 'Half typed');
    await panel.getByRole('button', { name: 'Answer', exact: true }).click();
    await panel.getByRole('region', { name: 'Comments' }).getByText('Half typed').waitFor();
    await link('Table').click();
    await page.getByRole('row', { name: 'Asked' }).waitFor();
    t.strictSame(await accessibilityFaults(page, 'table'), []);
  });
  t.strictSame(faults, []);
}

browserTest("the web board's views", testViews);
