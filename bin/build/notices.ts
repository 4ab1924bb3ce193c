// Collects the licences of the packages that are bundled.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_FOLDER = /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/;
/**
 * The MCP server package inlines other packages, under these markers and without their licences.
 * `ajv` and `ajv-formats` are in `devDependencies` only to supply those licence files.
 */
const INLINED_PACKAGE = /^\/\/#region .*\/(node_modules\/(?:@[^/]+\/)?[^/]+)/gm;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third.party)/i;
const HEADING = 'The built files of supercode-workflow hold code from these packages.\n';

function noticeOf(folder: string): string {
  const read = (name: string): string => readFileSync(join(folder, name), 'utf8').trim();
  const { name } = JSON.parse(read('package.json')) as { name: string };
  const texts = readdirSync(folder)
    .filter((file) => LEGAL_FILE.test(file))
    .map(read);
  if (texts.length === 0) throw new Error(`${name} is bundled, but ${folder} has no licence file`);
  return `==== ${name}\n\n${texts.join('\n\n')}\n`;
}

function packagesIn(path: string): string[] {
  const [folder] = PACKAGE_FOLDER.exec(path) ?? [];
  if (folder === undefined) return [];
  const markers = readFileSync(path, 'utf8').matchAll(INLINED_PACKAGE);
  return [folder, ...[...markers].flatMap((marker) => marker.slice(1))];
}

export function noticesFor(outputs: Metafile['outputs']): string {
  const paths = new Set(Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs)));
  const folders = new Set([...paths].flatMap(packagesIn));
  const notices = new Set([...folders].map(noticeOf));
  return [HEADING, ...[...notices].toSorted()].join('\n');
}
