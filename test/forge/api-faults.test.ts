// What the connection does when GitHub limits, moves, lies or hangs, and where the token goes.
import { inspect } from 'node:util';
import t, { type Test } from 'tap';
import { apiRoots } from '../../board/forge/api/connect.js';
import { EtagCache } from '../../board/forge/api/etag-cache.js';
import { type Answer, ForgeProxy } from '../support/forge-proxy.js';
import { GitHubRig } from '../support/github.js';
import { matches } from '../support/matches.js';
import { until } from '../support/until.js';
import { errorOf, failureOf, forgeOf, pushBranch } from './api-support.js';

/** A forge that has found its API, a clock for it, and a way to fake its next answers. */
async function connected(t: Test, more: Parameters<typeof forgeOf>[2] = {}) {
  const rig = await GitHubRig.open(t);
  const clock = { now: 1_000_000 };
  const forge = forgeOf(t, rig, { now: () => clock.now, ...more });
  await forge.defaultBranch();
  rig.proxy.calls.length = 0;
  const answerWith = (...answers: (Answer | 'drop')[]) => {
    rig.proxy.before = () => answers.shift();
  };
  return { rig, forge, clock, answerWith };
}

t.test('the API is found from the address of the pages', async (t) => {
  const roots = (kind: 'github' | 'gitea', url?: string) =>
    apiRoots({ kind, url, repo: 'a/b', token: [] }).map((it) => it.replace(/\/repos\/a\/b$/, ''));
  t.strictSame(roots('github'), ['https://api.github.com']);
  t.strictSame(roots('github', 'https://GitHub.com/'), ['https://api.github.com']);
  t.strictSame(roots('github', 'https://acme.ghe.com'), ['https://api.acme.ghe.com']);
  t.strictSame(roots('github', 'https://hub.test'), [
    'https://hub.test/api/v3',
    'https://hub.test',
  ]);
  t.strictSame(roots('github', 'https://hub.test/api/v3'), ['https://hub.test/api/v3']);
  t.strictSame(roots('gitea', 'https://tea.test/git/'), ['https://tea.test/git/api/v1']);
});

t.test('what has not changed is answered with 304, from a cache with a bound', async (t) => {
  const { rig, forge } = await connected(t);
  await rig.openIssue('One');
  const first = await forge.issues({ state: 'open' });
  const left = forge.contact().rateLimit!.remaining;
  t.strictSame(await forge.issues({ state: 'open' }), first);
  t.equal(forge.contact().rateLimit!.remaining, left);
  await rig.editIssue(1, { title: 'Two' });
  matches(t, await forge.issues({ state: 'open' }), [{ title: 'Two' }]);
  matches(t, rig.proxy.calls, [{ status: 200 }, { status: 304 }, { status: 200 }]);

  const cache = new EtagCache(25_000);
  for (const url of ['a', 'b', 'a', 'c']) cache.set(url, { etag: url, json: ' '.repeat(10_000) });
  t.strictSame(
    ['a', 'b', 'c'].map((url) => cache.get(url)?.etag),
    ['a', undefined, 'c'],
  );
});

t.test('nothing is sent while either rate limit holds', async (t) => {
  const { rig, forge, clock, answerWith } = await connected(t);
  const waitSeconds = async () => {
    const failure = await failureOf(forge.defaultBranch());
    if (failure.kind !== 'limited') throw new Error(`it failed as ${failure.kind}`);
    const [sent, seconds] = [rig.proxy.calls.length, (failure.until - clock.now) / 1000];
    clock.now = failure.until - 1;
    t.strictSame(await failureOf(forge.comment(1, 'Text')), failure);
    t.equal(rig.proxy.calls.length, sent);
    clock.now += 1;
    return seconds;
  };
  rig.limitOnce(30);
  t.equal(await waitSeconds(), 30);
  const bare = { status: 403, body: { message: 'You have exceeded a secondary rate limit' } };
  await forge.defaultBranch();
  answerWith(bare, { status: 429 });
  t.strictSame(
    [await waitSeconds(), await waitSeconds()],
    [60, 120],
    'with no header it backs off',
  );

  rig.remaining = 0;
  t.equal(Math.round((await waitSeconds()) / 60), 60, "it goes by the forge's clock, not by ours");
  matches(t, forge.contact().rateLimit, { limit: 5000, remaining: 0 });
  rig.remaining = 1;
  t.strictSame(await forge.issues({ state: 'all' }), [], 'the last request is still answered');
  await waitSeconds();

  answerWith({ status: 403, body: { message: 'Resource not accessible' } });
  t.strictSame(await failureOf(forge.defaultBranch()), { kind: 'refused', status: 403 });
});

t.test('requests go one at a time, with a second between writes', async (t) => {
  const { rig, forge } = await connected(t, { poll: null });
  await rig.openIssue('One');
  const steps: { step: string; at: number }[] = [];
  const note = (step: string) => void steps.push({ step, at: performance.now() });
  rig.proxy.before = ({ method }) => note(method);
  rig.proxy.after = () => note('answer');
  await Promise.all([forge.comment(1, 'A'), forge.issue(1), forge.comment(1, 'B')]);
  t.equal(steps.map(({ step }) => step).join(' '), 'POST answer GET answer POST answer');
  t.ok(steps[4]!.at - steps[1]!.at >= 990);
});

t.test('check runs, statuses, protections and `mergeable: null` are read', async (t) => {
  const { rig, forge } = await connected(t);
  const head = pushBranch(rig.checkout(), 'wt/a');
  const { number } = await forge.openPull({ branch: 'wt/a', base: 'main', title: 'A', body: '' });
  rig.additions.undecided = 1;
  matches(t, await forge.pull(number), { mergeability: 'unknown', checks: [] });
  const annotations = [
    { path: 'a.ts', start_line: 7, end_line: 7, annotation_level: 'failure', message: 'No type' },
  ];
  await rig.checkRun(head, 'types', 'failure', {
    title: '1 error',
    summary: 'See below',
    annotations,
  });
  await rig.checkRun(head, 'slow', null);
  await rig.checkRun(head, 'docs', 'skipped');
  await rig.checkRun(head, 'browser', 'timed_out');
  await rig.status(head, 'deploy', 'error', 'No room');
  matches(t, await forge.pull(number), {
    mergeability: 'clean',
    isBlocked: false,
    checks: [
      { name: 'types', state: 'failed', text: '1 error\nSee below\na.ts:7: No type' },
      { name: 'slow', state: 'pending' },
      { name: 'docs', state: 'passed' },
      { name: 'browser', state: 'failed', text: 'timed_out' },
      { name: 'deploy', state: 'failed', text: 'No room' },
    ],
  });

  const namesWith = async (status: number, missing: RegExp) => {
    rig.proxy.before = ({ path }) => (missing.test(path) ? { status } : undefined);
    return (await forge.pull(number)).checks.map(({ name }) => name).join();
  };
  t.equal(await namesWith(404, /check-runs|rules|branches/), 'deploy');
  t.equal(await namesWith(404, /status|annotations/), 'types,slow,docs,browser');
  await t.rejects(namesWith(404, /commits/), 'no answer is not the same as no checks');
  await t.rejects(namesWith(403, /check-runs/), 'nor are checks that the token may not read');

  // A classic protection shows its approvals only to an admin.
  const protection = { required_status_checks: { contexts: ['audit'] } };
  const answers = new Map<string, Answer>([
    [
      `/pulls/${number}`,
      { status: 200, body: { ...(await rig.pull(number)), mergeable_state: 'blocked' } },
    ],
    ['/branches/main', { status: 200, body: { protected: true, protection } }],
    ['/branches/main/protection', { status: 403 }],
  ]);
  rig.proxy.before = ({ path }) => answers.get(path.replace(`/repos/${rig.repo}`, ''));
  const blocked = await forge.pull(number);
  matches(t, blocked, { isBlocked: true, requiredApprovals: 0 });
  matches(t, blocked.checks.at(-1), { name: 'audit', state: 'pending' });
  const body = { required_pull_request_reviews: { required_approving_review_count: 2 } };
  answers.set('/branches/main/protection', { status: 200, body });
  t.equal((await forge.pull(number)).requiredApprovals, 2);
});

t.test('the token stays with the repository', async (t) => {
  const { rig, forge, answerWith } = await connected(t);
  const elsewhere = await ForgeProxy.start(t, () => ({ status: 200, body: [] }));
  const [root, number] = [`/repos/${rig.repo}`, await rig.openIssue('One')];
  const redirect = (location: string, status = 301) => ({ status, headers: { location } });
  const outside = [
    `${elsewhere.url}${root}/issues/1`,
    '/repositories/2/issues/1',
    `${root}-two/issues/1`,
    `${root}/../other/issues/1`,
    `${root}/..%2Fother/issues/1`,
  ];
  for (const location of outside) {
    answerWith(redirect(location), redirect(location, 307), redirect(location, 302));
    t.equal((await failureOf(forge.issue(number))).kind, 'moved', location);
    t.equal((await failureOf(forge.comment(number, 'Text'))).kind, 'moved');
    t.equal((await failureOf(forge.issue(number))).kind, 'down');
  }
  t.equal(rig.proxy.calls.length, outside.length * 3, 'none is followed');

  answerWith(redirect(`${root}/issues/${number}`));
  matches(t, await forge.issue(9), { number }, 'one inside the repository is followed');
  rig.proxy.before = ({ path }) => redirect(path);
  t.equal((await failureOf(forge.issue(number))).kind, 'down', 'but not for ever');

  const link = `<${elsewhere.url}/repositories/2/issues?page=1&after=x>; rel="next"`;
  answerWith({ status: 200, headers: { link }, body: [] });
  matches(t, await forge.issues({ state: 'open' }), [{ number }]);
  t.equal(rig.proxy.calls.at(-1)!.path, `${root}/issues?page=1&after=x`);
  rig.moveIssue(number);
  const to = `${rig.url}/repositories/2/issues/1`;
  t.strictSame(await failureOf(forge.issue(number)), { kind: 'moved', to });
  t.strictSame(elsewhere.calls, []);
});

t.test('the token is in no error, and in no text that comes or goes', async (t) => {
  const { rig, forge, answerWith } = await connected(t);
  const { token } = rig;
  const number = await rig.openIssue('One', { body: `It is ${token}` });
  t.equal((await forge.issue(number)).body, 'It is [token]');
  await forge.comment(number, `A worker printed ${token}`);
  t.strictSame(await rig.comments(number), ['A worker printed [token]']);

  const body = { message: `No: ${token}\n\u001B[2J` };
  const moved = { status: 301, headers: { location: `/${token}` } };
  const answers = [{ status: 401, body }, { status: 422, body }, moved, 'drop' as const];
  for (const answer of answers) {
    answerWith(answer);
    const error = await errorOf(forge.issue(number));
    t.notMatch(inspect(error, { depth: null }), token);
    t.notMatch(error.message, /\p{Cc}/u);
  }

  const commands: [string[], RegExp][] = [
    [['sh', '-c', `echo ${token}; echo ${token} >&2; exit 3`], /"sh" failed with exit code 3$/],
    [['echo', 'Your token is', token], /printed more than a token$/],
    [['yes', token], /printed more than a token$/],
    [['true'], /printed nothing$/],
    [['no-such-program', token], /"no-such-program" is not installed/],
    [[token], /command is not installed/],
    [[`echo ${token}`], /command is not installed/],
  ];
  for (const [words, message] of commands) {
    const error = await errorOf(forgeOf(t, rig, { token: words }).defaultBranch());
    matches(t, error, { failure: { kind: 'bad_token' }, message });
    t.notMatch(inspect(error), token);
  }
  const slow = forgeOf(t, rig, { token: ['sleep', '60'], timeoutMs: 50 });
  await t.rejects(slow.defaultBranch(), /did not finish in 0.05 s/);
});

t.test('a forge that hangs or talks nonsense is down, and no list is half read', async (t) => {
  const { rig, forge, answerWith } = await connected(t);
  const issue = await rig.issue(await rig.openIssue('One'));
  const page = (total: number, link = '') => ({
    status: 200,
    headers: { 'x-total-count': String(total), link },
    body: [{ ...issue, number: total }],
  });
  const first = page(3, '<?page=2>; rel="next"');
  const cases: [RegExp, ...(Answer | 'drop')[]][] = [
    [/gave 502/, first, { status: 502 }],
    [/lost an item/, first, page(2)],
    [/cannot be reached/, 'drop'],
    [/not what the API describes/, { status: 200, body: '<html>Sign in</html>' }],
    [/not what the API describes/, { status: 304 }],
    [/at 0.number/, { status: 200, body: [{ ...issue, number: '1/../..' }] }],
    [/over 32 MB/, { status: 200, body: ' '.repeat(33 << 20) }],
  ];
  for (const [message, ...answers] of cases) {
    answerWith(...answers);
    matches(t, await errorOf(forge.issues({ state: 'open' })), {
      failure: { kind: 'down' },
      message,
    });
  }
  answerWith({ status: 200, body: { ...issue, html_url: 'javascript:alert(1)', user: null } });
  matches(t, await forge.issue(1), { url: '', author: '' });

  rig.proxy.before = () => new Promise(() => {});
  await t.rejects(forgeOf(t, rig, { timeoutMs: 1000 }).defaultBranch(), /no answer in 1 s/);
  const sent = rig.proxy.calls.length;
  const failures = Promise.all([forge.issue(1), forge.issue(2)].map(failureOf));
  await until('it is asked', () => rig.proxy.calls.length > sent);
  forge.close();
  t.strictSame(await failures, [{ kind: 'down' }, { kind: 'down' }]);
  t.equal(rig.proxy.calls.length, sent + 1);
});
