// The lanes and groups that a document's headings and bullets give its cards.
import type { Card } from '../../model/card.js';
import type { WrittenGroups, WrittenLanes } from '../backing.js';
import type { Catalog, Place } from './catalog.js';
import { headingOver } from './defined-lanes.js';
import type { DocumentSet } from './document-set.js';
import { areInOneList } from './list-edits.js';
import { groupNamedIn } from './placer.js';

function placeOf(catalog: Catalog, card: Card): Place {
  return catalog.placeOf(catalog.cards.familyOf(card));
}

export function writtenLanes(
  docs: DocumentSet,
  catalog: Catalog,
  onDefined: () => void,
): WrittenLanes {
  return {
    isChecklist: () => docs.layout === 'lanes' && docs.main.laneMap.lanes.length === 0,
    all: () =>
      docs.main.laneMap.lanes.map(({ name, stage, heading }) =>
        heading === undefined ? { name, stage } : { name, stage, heading },
      ),
    topics: () =>
      docs.main.laneMap.groups.flatMap(({ name, lane }) =>
        lane?.level === 0 ? { name, stage: 'todo' } : [],
      ),
    laneOf: (card) => headingOver(placeOf(catalog, card).part, docs.options),
    define: (defined, former) => {
      docs.options = { ...docs.options, defined, former };
      onDefined();
    },
  };
}

export function writtenGroups(docs: DocumentSet, catalog: Catalog): WrittenGroups {
  return {
    takes: (name) => docs.layout === 'lanes' || groupNamedIn(docs.main, name) !== null,
    groupsOf: (card) => {
      const names: string[] = [];
      for (let { group } = placeOf(catalog, card).part; group; group = group.parent)
        names.push(group.name);
      return names;
    },
    areInOneList: (...cards) => {
      const [one, other] = cards.map((card) => placeOf(catalog, card));
      return !!one && one.document === other?.document && areInOneList(one.part, other.part);
    },
  };
}
