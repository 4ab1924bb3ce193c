#!/usr/bin/env node
// Built as CommonJS, which Node starts faster, with nothing in it but the thin client.
import { join } from 'node:path';
import { installationIn } from '../board/client/installation.js';
import { type Ownerless, runThinClient } from '../board/client/thin-client.js';
import type * as heavyPart from './ownerless.js';

const installation = installationIn(__dirname);

const ownerless: Ownerless = async (request, home) => {
  const { pathToFileURL } = await import('node:url');
  const url = pathToFileURL(join(__dirname, 'ownerless.js')).href;
  const { answer } = (await import(url)) as typeof heavyPart;
  return answer({ request, homePath: home.path, installation });
};

void runThinClient(process.argv.slice(2), installation, ownerless).then((code) =>
  process.exit(code),
);
