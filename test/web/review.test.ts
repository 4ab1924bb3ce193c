// A day with agents, on a clone that is not the dispatcher's, with no shell.
import type { Test } from 'tap';
import { script } from '../support/dispatch.js';
import { fleetOf } from '../support/fleet.js';
import { matches } from '../support/matches.js';
import { until } from '../support/until.js';
import { accessibilityFaults } from './accessibility.js';
import { browserTest, openPage } from './browser.js';
import { firefoxSkip, openInFirefox } from './firefox.js';

const MARKUP = '<img src=x onerror=alert(1)>';

/** Asks a question, then writes code, then does what the review asks. It keeps each brief. */
const CODER = `brief="$OUT/$SUPERCODE_CARD.brief"; cat > "$brief"
grep -q Euros "$brief" || { w block "$SUPERCODE_CARD" "Which currency?"; exit; }
rate=1; grep -q "Use the real rate" "$brief" && rate=2
printf '// Totals ${MARKUP}\\nconst rate = %s;\\nexport const total = (net) => net * rate + " EUR";\\n' $rate > "$SUPERCODE_CARD.js"
echo "$SUPERCODE_CARD" >> '${MARKUP}.txt'
rm -f code.txt; git add .; git -c user.name=Coder -c user.email=coder@example.com commit -qm "Add totals at rate $rate"
w request-review "$SUPERCODE_CARD" --summary "Totals are in **euros**."`;

async function testReview(t: Test): Promise<void> {
  const coder = { command: script(CODER), workspace: 'worktree' };
  const fleet = await fleetOf(t, { push_work: true, workers: { coder } });
  const { server, laptop, remote } = fleet;
  const { browser, page, ui, faults, press } = await openPage(t, laptop);
  const briefOf = (id: string) => server.lines(`${id}.brief`).join('\n');
  const headOf = async (id: string) => (await server.call('diff', { id, stat: true })).head;
  async function asks(title: string, body = ''): Promise<string> {
    const id = await laptop.add(title, { body });
    await fleet.settles(id, 'blocked');
    await server.idle();
    await fleet.meet();
    return id;
  }

  await t.test('in Chromium, work is answered, sent back, approved and landed', async (t) => {
    const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
    const id = await asks(
      'Invoice totals',
      'Show a total.\n\n### Acceptance\n\n- [ ] It is in euros',
    );
    await page.getByRole('link', { name: 'Needs you 1' }).click();
    await page.getByText('Which currency?').waitFor();
    await until('the title counts it', async () => (await page.title()).startsWith('(1) default'));
    await page.getByLabel('Your answer').fill('Euros');
    await press('Control+Enter');
    await page.getByText('Nothing needs you').waitFor();
    await fleet.inReview(id);

    const scripts = 'performance.getEntriesByType("resource").map(({ name }) => name).join()';
    t.notMatch(
      await page.evaluate(scripts),
      /(?:review|highlight|insights|graph)-\w+\.js/,
      'loaded only on use',
    );
    await button('Review').click();
    await page.locator('.hljs-keyword', { hasText: 'export' }).waitFor();
    t.match(await page.evaluate(scripts), /review-\w+\.js/);
    const text = await page.locator('main').innerText();
    for (const part of [`// Totals ${MARKUP}`, `${MARKUP}.txt`, 'Add totals at rate 1', 'in euros'])
      t.match(text, part);
    t.equal(await page.locator('main img').count(), 0, 'markup stays text');

    await page
      .locator('.file', { hasText: `${id}.js` })
      .locator('summary')
      .focus();
    await press('Tab', 'ArrowDown', 'Enter');
    await page.keyboard.type('Use the real rate');
    await button('Comment on removed line 1').click();
    await page.keyboard.type('Why remove it?');
    await page.getByLabel('What should change').fill('Nearly there.');
    t.strictSame(await accessibilityFaults(page, 'review'), []);
    const first = await headOf(id);
    await button('Request changes with 2 comments').click();
    await page.getByText('Nothing needs you').waitFor();
    await fleet.inReview(id);
    t.match(briefOf(id), /Nearly there.*code.txt:1 \(removed\).*Why remove it/s);
    t.match(
      briefOf(id),
      new RegExp(`${id}.js:2 at ${first.slice(0, 7)}\\s+> const rate = 1;\\s+Use`),
    );

    await button('Review').click();
    const shown = (await headOf(id)).slice(0, 7);
    await button(`Approve ${shown}`).waitFor();
    await laptop.call('request-changes', { id, text: 'Once more' });
    await fleet.inReview(id);
    const last = await headOf(id);
    await page.getByText(`There is newer work than ${shown}`).waitFor();
    await button(`Approve ${shown}`).click();
    t.match(await page.locator('.approval [role=alert]').innerText(), 'was sent to review at');
    matches(
      t,
      await laptop.card(id),
      { status: 'review', landing: false },
      'unseen work is refused',
    );

    await button(`Show ${last.slice(0, 7)}`).click();
    await page.getByLabel('It is in euros').check();
    await page.getByRole('heading', { name: 'Acceptance 1/1' }).waitFor();
    await page.getByLabel('What should change').fill('Well done');
    await button(`Approve ${last.slice(0, 7)}`).click();
    await page.getByText('Nothing needs you').waitFor();
    await fleet.settles(id, 'done');
    t.equal(await page.locator('.toast', { hasText: /approved/i }).count(), 1, 'it is said once');
    t.match(remote.show(`${id}.js`, 'main'), 'const rate = 2;');
    t.match(server.read(), 'Well done', 'words typed beside an approval are kept');
    t.strictSame(faults, []);
  });
  await browser.close();

  await t.test('in Firefox too', { skip: firefoxSkip() }, async (t) => {
    const id = await asks('Credit note totals');
    const { page, faults } = await openInFirefox(t, ui.url);
    const click = (selector: string) => page.locator(selector).click();
    const isSettled = () => page.waitForSelector('.attention .nothing');
    await click('a[href*=attention]');
    await click('.reply textarea');
    await page.keyboard.type('Euros');
    await click('.reply button');
    await isSettled();
    await fleet.inReview(id);

    await click('.need[data-kind=review] .primary');
    await page.waitForSelector('.hljs-keyword');
    await click('.file:last-child .line:nth-child(2) button');
    await page.keyboard.type('Use the real rate');
    await click('.changes-request > button');
    await isSettled();
    await fleet.inReview(id);
    t.match(briefOf(id), `${id}.js:2 at`);

    await click('.need[data-kind=review] .primary');
    await click('.approval button');
    await isSettled();
    await fleet.settles(id, 'done');
    t.match(remote.show(`${id}.js`, 'main'), 'const rate = 2;');
    await click('a[href*=insights]');
    await page.waitForSelector('.plot canvas');
    t.strictSame(faults, []);
  });
}

browserTest('reviewing on the web board', testReview);
