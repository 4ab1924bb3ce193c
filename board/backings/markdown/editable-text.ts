// A markdown board as the text that people edit: comparing, merging and replacing whole files.
import { basename, dirname, join } from 'node:path';
import type { Problem } from '../../model/problems.js';
import { atOnce } from '../../model/work.js';
import type { EditableText } from '../backing.js';
import { realPathOf } from '../durable.js';
import type { Block } from './blocks.js';
import type { Catalog } from './catalog.js';
import type { DocumentSet } from './document-set.js';
import { authorsProse } from './document.js';
import { starterText } from './layout.js';
import { compareMarkdown } from './merge/compare-markdown.js';
import { mergingMarkdown } from './merge/merge-markdown.js';
import type { FixedLayout } from './settings.js';

/** The parts that depend on what the backing has read and staged. */
interface TextHost extends Pick<EditableText, 'replacing' | 'isBroken' | 'staging' | 'hints'> {
  problems(): readonly Problem[];
}

export function editableText(docs: DocumentSet, catalog: Catalog, host: TextHost): EditableText {
  const pathOf = (name: string): string => join(dirname(docs.main.path), name);
  const loaded = (name: string): Block[] | undefined => docs.named(name)?.blocks();
  const options = (): FixedLayout => ({ ...docs.options, layout: docs.layout });
  return {
    hasFilePerCard: false,
    replacing: host.replacing,
    pathOf,
    nameOf: (realPath) =>
      docs.all().find(({ path }) => realPathOf(path) === realPath)?.name ?? basename(realPath),
    contentOf: (name) => docs.named(name)?.base ?? null,
    isBroken: (name) => host.isBroken(name),
    hasConflict: (name) =>
      host.problems().some(({ code, path }) => code === 'conflict_marker' && path === pathOf(name)),
    companionsOf: (name) => docs.all().flatMap((each) => (each.name === name ? [] : each.name)),
    compare: (name, before, after) => {
      const file = { path: name, isArchive: name !== docs.main.name, loaded: loaded(name) };
      return compareMarkdown(file, options(), before, after);
    },
    merging: (versions) =>
      mergingMarkdown({ path: docs.main.path, ...options() }, versions, loaded),
    stage: (files) => atOnce(host.staging(files)),
    staging: (files) => host.staging(files),
    isIdWritten: (card) => catalog.writtenOf(card)?.card.id === card.id,
    acceptanceAsWritten: (card) => catalog.acceptanceOf(card),
    prose: () => {
      const starter = starterText(docs.layout);
      const texts = docs.all().map((document) => authorsProse(document, starter));
      return texts.filter((text) => text !== '').join('\n');
    },
    hints: () => host.hints(),
  };
}
