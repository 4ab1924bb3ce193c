// Finds the cards in a board's documents, and gives each its id and key: the written ones, or ones
// derived from its title and place.
import { isDeepStrictEqual } from 'node:util';
import { CardSet } from '../../model/card-set.js';
import type { Card, Family } from '../../model/card.js';
import { isSubtaskKey } from '../../model/ids.js';
import { laneCalled } from '../../model/lanes.js';
import type { Location } from '../../model/problems.js';
import { type Work, STRIDE, atOnce, forEach } from '../../model/work.js';
import type { Reload } from '../backing.js';
import { IdDeriver, subtaskKeys } from '../identity.js';
import { type Block, headingOf, linesOf, settingsIn } from './blocks.js';
import { contextFor, withDrafts } from './context.js';
import { type LaneWords, headingOver, lackingFrom } from './defined-lanes.js';
import type { DocumentSet } from './document-set.js';
import type { Document } from './document.js';
import { groupInLanes, groupSections } from './grouping.js';
import type { LaneContext } from './lanes.js';
import { outlineSection } from './outline.js';
import type { Part } from './part.js';
import type { WrittenCard, WrittenFamily } from './read-card.js';
import { DRAFT } from './read-status.js';
import type { LayoutOptions } from './settings.js';
import { surveyOf } from './survey/survey.js';

/** The family with its ids and keys filled in. Returns `previous` if none of them changed. */
export function identify(
  { members }: WrittenFamily,
  inArchive: boolean,
  deriver: IdDeriver,
  previous: Family | null,
): Family {
  const head = members[0].card;
  const id = deriver.idOf(head, null, members[0].seed);
  const archived = inArchive || head.archived;
  if (members.length === 1) {
    if (previous?.[0].id === id) return previous;
    return [head.id === id && head.archived === archived ? head : { ...head, id, archived }];
  }
  const subtasks = members.slice(1).map((member) => member.card);
  const ids = members.slice(1).map(({ card, seed }) => deriver.idOf(card, id, seed));
  const isSame = previous?.[0].id === id && ids.every((each, at) => previous[at + 1]?.id === each);
  if (isSame) return previous;
  const keys = subtaskKeys(subtasks);
  const idsByKey = new Map(keys.map((key, at) => [key, ids[at]]));
  const withSiblingIds = (card: Card): string[] =>
    card.blockedBy.map((text) => (isSubtaskKey(text) && idsByKey.get(text.toLowerCase())) || text);
  return [
    { ...head, id, archived, blockedBy: withSiblingIds(head) },
    ...subtasks.map((subtask, at) => ({
      ...subtask,
      id: ids[at] ?? '',
      key: keys[at] ?? null,
      subtaskOf: id,
      archived,
      blockedBy: withSiblingIds(subtask),
    })),
  ];
}

export interface Place {
  readonly document: Document;
  readonly part: Part;
}

interface Regrouping {
  /** Those of each document, in order. */
  readonly blocks: readonly (readonly Block[])[];
  readonly changed: ReadonlyMap<Document, unknown>;
  readonly settings: LayoutOptions;
}

interface WrittenIds {
  readonly stored: ReadonlySet<string>;
  /** Archived copies of cards that are elsewhere too, as a checkout or a merge can leave them. */
  readonly outdated: ReadonlySet<Part>;
}

function writtenIds(documents: readonly Document[]): WrittenIds {
  const stored = new Set<string>();
  const outdated = new Set<Part>();
  for (const document of documents) {
    for (const part of document.isArchive ? document.parts.toReversed() : document.parts) {
      const members = part.written?.members ?? [];
      if (document.isArchive && stored.has(members[0]?.card.id ?? '')) outdated.add(part);
      else for (const { card } of members) if (card.id !== '') stored.add(card.id);
    }
  }
  return { stored, outdated };
}

/** The cards in a board's documents, and where each one is. */
export class Catalog {
  readonly cards: CardSet = new CardSet(() => this.families());
  /** That of the main document. */
  context: LaneContext = contextFor([], { layout: 'sections' }).context;
  /** The workflow's lanes that a clone with only the document would read otherwise. */
  unpinned: LaneWords = {};
  /** Each family's place, with the last round of `identifyAll` that found it. */
  private readonly places = new Map<Family, Place & { round: number }>();
  private round = 0;

  constructor(private readonly docs: DocumentSet) {}

  placeOf(family: Family): Place {
    const place = this.places.get(family);
    if (!place) throw new Error(`${family[0].id} is in none of the board's documents`);
    return place;
  }

  contextOf({ isArchive }: Document): LaneContext {
    return isArchive ? { ...this.context, isArchive, isObsidian: false } : this.context;
  }

  /** The card as its lines give it, before its id and key are filled in. */
  writtenOf(card: Card): WrittenCard | undefined {
    const family = this.cards.familyOf(card);
    return this.placeOf(family).part.written?.members[family.indexOf(card)];
  }

  /** The Acceptance sections of a card that is a heading, with their headings. */
  acceptanceOf(card: Card): string | null {
    if (card.subtaskOf !== null || card.acceptance.length === 0) return null;
    const { blocks } = this.placeOf(this.cards.familyOf(card)).part;
    if (!blocks[0]?.level) return null;
    const { region, groups } = outlineSection(linesOf(blocks));
    const texts = groups
      .filter(({ name }) => name === 'acceptance')
      .map(({ start, end }) => region.lines.slice(start, end).join('\n'));
    return texts.join('\n\n') || null;
  }

  locate(card: Card, what?: 'blockers'): Location {
    const { document, part } = this.placeOf(this.cards.familyOf(card));
    const member = this.writtenOf(card);
    const offset = (what === 'blockers' ? member?.blockersAt : member?.at) ?? 0;
    return { path: document.path, line: document.lineOf(part) + offset };
  }

  /** Records a verb's change to one family. */
  replace(before: Family | null, after: Family, place: Place): void {
    if (before) this.places.delete(before);
    this.places.set(after, { document: place.document, part: place.part, round: this.round });
    this.cards.replace(before ? [before] : [], [after]);
  }

  /** Finds the cards again, after some documents got new blocks. */
  rebuild(changed: ReadonlyMap<Document, readonly Block[]>): Reload {
    return atOnce(this.rebuilding(changed));
  }

  *rebuilding(changed: ReadonlyMap<Document, readonly Block[]>): Work<Reload> {
    const documents = this.docs.all();
    const blocks = documents.map((document) => changed.get(document) ?? document.blocks());
    const { layout, options } = this.docs;
    // Ahead and in slices. The sections layout seldom needs the heading of a plain card.
    const readAhead = (block: Block): unknown =>
      (layout === 'sections' && block.isPlainCard) || headingOf(block);
    for (const own of changed.values()) yield* forEach(own, readAhead);
    const { context, settings } = contextFor(blocks, { ...options, layout });
    const regrouping = { blocks, changed, settings };
    // What `draft` means is known only once the cards are read, and seldom changes.
    const hadDrafts = this.context.mapping.has(DRAFT);
    yield* this.group(hadDrafts ? withDrafts(context, this.docs.main.parts) : context, regrouping);
    const settled = withDrafts(context, this.docs.main.parts);
    if (settled.mapping.size !== this.context.mapping.size) yield* this.group(settled, regrouping);
    this.unpinned = this.unpinnedIn(blocks[0] ?? []);
    const reload = yield* this.identifyAll(documents);
    yield* this.cards.replacing(reload.removed, reload.added);
    return reload;
  }

  /** Finds the cards again in the documents that have staged changes. */
  regrouping(): Work<Reload> {
    const touched = this.docs.all().filter((document) => document.isStaged);
    return this.rebuilding(new Map(touched.map((document) => [document, document.blocks()])));
  }

  private *group(wanted: LaneContext, { blocks, changed, settings }: Regrouping): Work {
    const isSame = isDeepStrictEqual(wanted, this.context);
    this.context = wanted;
    for (const [at, document] of this.docs.all().entries()) {
      if (isSame && !changed.has(document)) continue;
      const [own, previous] = [blocks[at] ?? [], isSame ? document.parts : []];
      const inDocument = this.contextOf(document);
      const survey = this.docs.layout === 'lanes' ? surveyOf(own, inDocument, settings) : null;
      document.setParts(
        yield* survey
          ? groupInLanes(own, survey, inDocument, previous)
          : groupSections(own, inDocument, previous),
      );
      document.survey = survey;
      document.needsRegrouping = false;
    }
  }

  private unpinnedIn(blocks: readonly Block[]): LaneWords {
    const { options, main } = this.docs;
    const { defined = [], former = [] } = options;
    const lanes = [
      ...former.filter(({ name }) => laneCalled(main.laneMap.lanes, name)),
      ...defined,
    ];
    return lanes.length > 0 ? lackingFrom(settingsIn(blocks).lanes, lanes) : {};
  }

  private *identifyAll(documents: readonly Document[]): Work<Reload> {
    let written: WrittenIds | undefined;
    // Computed lazily: most edits touch only cards with written ids, outside any archive.
    const ids = (): WrittenIds => (written ??= writtenIds(documents));
    const deriver = new IdDeriver((id) => ids().stored.has(id));
    const round = (this.round += 1);
    const added: Family[] = [];
    for (const document of documents) {
      for (const part of document.parts) {
        const { entry } = part;
        if (entry?.document === document && entry.round === round - 1) {
          entry.round = round;
          continue;
        }
        const text = document.isArchive && ids().outdated.has(part) ? null : part.written;
        part.family = text && identify(text, document.isArchive, deriver, part.family);
        if (!part.family) continue;
        const place = this.places.get(part.family);
        if (!place) added.push(part.family);
        const found = place?.document === document ? place : { document, part, round };
        found.round = round;
        if (found !== place) this.places.set(part.family, found);
        const hasAllIds = !document.isArchive && text?.members.every(({ card }) => card.id !== '');
        part.entry = hasAllIds && found.part === part ? found : null;
        if (!place && added.length % STRIDE === 0) yield;
      }
    }
    const removed: Family[] = [];
    this.places.forEach((place, family) => place.round === round || removed.push(family));
    const headings = new Map<string, string>();
    for (const family of removed) {
      const heading = headingOver(this.placeOf(family).part, this.docs.options);
      if (heading !== null) headings.set(family[0].id, heading);
      this.places.delete(family);
    }
    return headings.size > 0 ? { removed, added, headings } : { removed, added };
  }

  private families(): Family[] {
    const { main, archive, rotated } = this.docs;
    const families: Family[] = [];
    for (const document of [main, ...rotated.toReversed(), archive]) {
      for (const { family } of document.parts) if (family) families.push(family);
    }
    return families;
  }
}
