// What the thin client needs of the verb table. The build evaluates this module and bundles only
// its value, since loading the table would triple the time of a call.
import { type VerbSpec, flagOf, parametersOf } from './verb-spec.js';
import { type CommandName, VERB_GROUPS, VERB_NAMES, specOf } from './verbs.js';

function namesWhere(test: (spec: VerbSpec) => unknown): readonly (string | undefined)[] {
  return VERB_NAMES.filter((name) => test(specOf(name)));
}

const SWITCHES = VERB_NAMES.flatMap((name) => parametersOf(specOf(name)))
  .filter(({ kind }) => kind === 'flag')
  .map(({ key }) => flagOf(key));

export const VERB_SUMMARY = {
  commands: Object.keys(VERB_GROUPS) as readonly CommandName[],
  /** The flags that take no value. */
  switches: [...new Set([...SWITCHES, 'help', 'json', 'version'])],
  inCaller: namesWhere(({ place, startsInCaller }) => place === 'caller' || startsInCaller),
  startNoOwner: namesWhere(({ place }) => place === 'either'),
  redrawn: namesWhere(({ redraws }) => redraws),
  /** The words that a call which makes the home starts with. */
  makeHome: VERB_NAMES.flatMap((name) => {
    const { makesHome } = specOf(name);
    return makesHome === undefined ? [] : [makesHome === true ? [name] : [name, makesHome]];
  }),
};
