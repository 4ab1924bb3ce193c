#!/usr/bin/env node
// Built as CommonJS, which Node starts faster, with nothing in it but the thin client.
import { installationIn } from '../board/client/installation.js';
import { runThinClient } from '../board/client/thin-client.js';

void runThinClient(process.argv.slice(2), installationIn(__dirname)).then((code) =>
  process.exit(code),
);
