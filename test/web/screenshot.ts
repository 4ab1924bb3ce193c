// `npm run screenshot`: makes docs/web-board.png from a made-up board with real workers.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { CHECKOUT, Project } from '../support/project.js';
import { until } from '../support/until.js';
import { launchBrowser, serveUi } from '../support/web.js';

const WORKERS = `
max_parallel: 2
settle: 0s
workers:
  coder:
    command: [sh, -c, 'echo Reading the brief; echo "Running the tests: 41 passed"; sleep 600']
`;
const EXPORT = `Finance wants one **CSV** per month, with the tax column. Stream the rows, as \`exportOrders\` does.

### Acceptance

- [x] Totals match the ledger
- [ ] 100,000 rows stream in constant memory

### Tasks

- [x] Choose the columns
- [x] Write the query
- [ ] Stream the response
`;

const root = realpathSync(mkdtempSync(join(tmpdir(), 'supercode-screenshot-')));
const project = new Project({ teardown: () => {} }, root);
await project.json('init');
project.write('.supercode/kanban/dispatch.yaml', WORKERS);
const client = await project.connect({ actor: 'planner' });
let made = 0;

async function add(title: string, labels: string, more: object = {}, lane?: string) {
  made += 1;
  const card = { title, label: labels.split(' '), readable_id: `BILL-${made}`, ...more };
  const { id } = await client.call('create', card);
  if (lane) await client.call('goto', { id, status: lane });
  return id;
}

const release = await add('Billing 2.0 release', 'milestone', { priority: 'high' });
const member = { milestone: release };
const coder = { assignee: 'coder', ...member };
await add('Move prices to minor units', 'database', coder, 'done');
await add('Invoice numbers without gaps', 'api', coder, 'done');
await add('Fix rounding in credit notes', 'bug', coder, 'done');
await add('Write the tax glossary', 'docs', { assignee: 'writer' }, 'done');
const csv = await add('Export invoices as CSV', 'api', { ...coder, priority: 2, body: EXPORT });
const retry = await add('Retry failed webhooks with backoff', 'api bug', { ...coder, priority: 3 });
const mail = await add('Email the monthly export', 'mail', { ...coder, parent: [csv] });
await add('Document the export', 'docs', { assignee: 'writer', parent: [mail] });
await add('Invoice list: empty state', 'design', { assignee: 'designer', priority: 1, due: '5d' });
const reviewer = { assignee: 'reviewer', ...member };
const tested = '### Acceptance\n\n- [x] Upgrades\n- [x] Downgrades\n- [ ] Trials\n';
await add('Prorate plan changes', 'api', { ...reviewer, priority: 2, body: tested }, 'review');
await add('Show VAT on receipts', 'design', reviewer, 'review');
const debit = await add('Accept SEPA direct debit', 'payments', { priority: 1 });
await client.call('pause', { id: debit, reason: 'Waiting for the bank’s test account' });
await add('Usage-based pricing', 'idea', { triage: true });
await add('Customers see two invoices after a refund', 'bug', { triage: true, priority: 2 });
await add('Let customers choose a currency', 'idea payments', { triage: true, priority: -1 });
await client.call(
  'comment',
  { id: csv, text: 'Keep the tax column *last*.' },
  { actor: 'reviewer' },
);

const ui = await serveUi(project);
const browser = await launchBrowser();
try {
  await client.call('dispatch');
  await until('both workers run', async () => {
    return (await client.call('dispatching')).running.length === 2;
  });
  // So that the workers' clocks have something to show.
  await setTimeout(12_000);
  const page = await browser.newPage({ viewport: { width: 1440, height: 660 }, locale: 'en-US' });
  await page.goto(ui.url);
  await page.getByText('No findings').waitFor();
  await page.locator('.tile .run').first().waitFor();
  await page.screenshot({ path: join(CHECKOUT, 'docs', 'web-board.png') });
} finally {
  await browser.close();
  await ui.stop();
  await client.call('cancel', { ids: [csv, retry] });
  await until('the workers have ended', async () => {
    return (await client.call('dispatching')).running.length === 0;
  });
  await project.stop();
  rmSync(root, { recursive: true, force: true });
}
