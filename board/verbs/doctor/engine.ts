// Checks the engine's files, its server and namespace, and that each pool has a runner.
import { dirname } from 'node:path';
import type { Link } from '../../cluster/link.js';
import type { Settings } from '../../dispatch/settings.js';
import { attempt, messageOf } from '../../model/errors.js';
import { counted, shellWord } from '../../model/text.js';
import { checkCertificate } from './certificates.js';
import { type Check, NETWORK_MS, type Setup, UNCHECKED } from './checks.js';
import { about, failure, notSetUp, ok, warning } from './checks.js';

async function checkPools(link: Link, { workers }: Settings): Promise<Check[]> {
  const { LOST_MS, sightRunners } = await import('../../cluster/presence.js');
  const up = (await sightRunners(link)).filter(
    ({ state, seenAt }) => state === 'up' && Date.now() - seenAt <= LOST_MS,
  );
  const pools = new Set(Object.values(workers).flatMap(({ pool }) => pool ?? []));
  if (pools.size === 0) return [notSetUp('pool', 'no worker names a pool')];
  return [...pools].flatMap((pool) => {
    const { length } = up.filter((runner) => runner.pool === pool);
    const fix = `Run \`runner\` on a machine whose file has \`pool: ${pool}\` and the same key.`;
    return about(pool, [
      length > 0
        ? ok('pool', `pool ${pool} has ${counted(length, 'runner')}`)
        : warning('pool', `pool ${pool} has no runner`, fix),
    ]);
  });
}

async function checkServer(link: Link, settings: Settings): Promise<Check[]> {
  const { temporal: address, namespace } = link.settings;
  const [described, pools] = await Promise.allSettled([
    link.ask((service) => service.describeNamespace({ namespace }), NETWORK_MS),
    checkPools(link, settings),
  ]);
  const answers = ok('server', `Temporal answers at ${address}`);
  const failed = (error: unknown): Check => {
    const fix =
      'Start the server, or correct `engine` in dispatch.yaml: its address, TLS or API key.';
    return failure('server', link.explain(error), fix);
  };
  if (described.status === 'rejected') {
    if (!/namespace .* not found/i.test(messageOf(described.reason)))
      return [failed(described.reason)];
    const create = `temporal operator namespace create --address ${address} --namespace ${shellWord(namespace)}`;
    const fix = `Run \`${create}\`, or correct \`namespace\` in dispatch.yaml.`;
    return [answers, failure('namespace', `it has no namespace "${namespace}"`, fix)];
  }
  const { LEAST_SERVER } = await import('../../cluster/link.js');
  const upgrade = `Use Temporal ${LEAST_SERVER} or later, with activity.enableStandalone on.`;
  return [
    answers,
    described.value?.namespaceInfo?.capabilities?.standaloneActivities
      ? ok('namespace', `namespace ${namespace} can run jobs`)
      : failure('namespace', `namespace ${namespace} has no standalone activities`, upgrade),
    ...(pools.status === 'fulfilled' ? pools.value : [failed(pools.reason)]),
  ];
}

export async function checkEngine({ home, settings }: Setup): Promise<Check[]> {
  if (!settings) return [UNCHECKED];
  const { engine } = settings;
  if (!engine) return [notSetUp('server', 'dispatch.yaml names no engine')];
  const loaded = await import('../../cluster/link.js');
  const opened = attempt(() => loaded.Link.open(engine, dirname(home.dispatchSettings)));
  if ('error' in opened) {
    const { message, hint } = opened.error;
    return [failure(message.startsWith('engine.tls') ? 'tls' : 'key', message, hint)];
  }
  const link = opened.done;
  const { tls } = link.credentials;
  try {
    const files = [
      ok('key', `${engine.key_file} holds a key`),
      ...checkCertificate('ca_file', tls?.serverRootCACertificate),
      ...checkCertificate('cert_file', tls?.clientCertPair?.crt),
    ];
    // The server would seem to be down.
    if (files.some(({ state }) => state === 'failure')) return files;
    return [...files, ...(await checkServer(link, settings))];
  } finally {
    link.close();
  }
}
