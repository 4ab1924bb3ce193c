// Cuts the three versions of a file into blocks, so that an unchanged block is one object in all.
import { joined } from '../../../model/content.js';
import { type Work, forEach, grouping, map } from '../../../model/work.js';
import { type Trio, type Versions, each, pick } from '../../merge/versions.js';
import { type Block, bytesOf, slicesOf } from '../blocks.js';
import { recuttingBlocks } from '../cut.js';
import { type Form, readForm } from '../file-form.js';
import type { Layout } from '../settings.js';

export interface FileToCut {
  readonly path: string;
  readonly isArchive: boolean;
  /** The blocks of any recent version, which are left as they are. */
  readonly loaded?: readonly Block[] | undefined;
}

export interface CutFile extends Omit<FileToCut, 'loaded'> {
  readonly form: Form;
  readonly blocks: Versions<readonly Block[]>;
  /** For each block of the base, its index on each side, or `GONE`. */
  readonly places: Readonly<Record<'ours' | 'theirs', Int32Array>>;
}

export const GONE = -1;

function keyOf(block: Block): string {
  return block.kind + bytesOf(block).toString('latin1');
}

/** With many edits, `recuttingBlocks` rescans unchanged blocks. This restores the shared objects. */
function* sharing(
  base: readonly Block[],
  indexes: ReadonlyMap<Block, number>,
  side: readonly Block[],
): Work<{ blocks: Block[]; places: Int32Array }> {
  const places = new Int32Array(base.length).fill(GONE);
  const inBase = side.map((block) => indexes.get(block) ?? GONE);
  inBase.forEach((index, at) => index === GONE || (places[index] = at));
  const isFree = (block: Block, index: number): boolean =>
    places[index] === GONE && block.flaws.length === 0;
  const byText = yield* grouping(base.filter(isFree), keyOf);
  const blocks = yield* map(side, (block, at) => {
    const equal = inBase[at] === GONE && block.flaws.length === 0 && byText.get(keyOf(block));
    if (!equal) return block;
    // Among equal blocks, such as one comment on many cards, take the next in order.
    const above = inBase[at - 1] ?? GONE;
    const next = above === GONE ? undefined : base[above + 1];
    const old = equal.length === 1 ? equal[0] : next && keyOf(next) === keyOf(block) && next;
    const index = old ? (indexes.get(old) ?? GONE) : GONE;
    if (!old || !isFree(old, index)) return block;
    [places[index], inBase[at]] = [at, index];
    return old;
  });
  return { blocks, places };
}

/** The form that the merged file gets, and each version as UTF-8 with that form's line ends. */
function inOneForm(files: Trio<Buffer>): { form: Form; texts: Versions<Buffer> } {
  const read = each(files, (bytes) => readForm(bytes));
  const forms = each(read, ({ form, utf8 }) => (utf8.length > 0 ? form : undefined));
  const either = forms.theirs ?? forms.ours ?? forms.base ?? read.base.form;
  const chosen = <T>(get: (form: Form) => T): T =>
    pick(each(forms, (form) => form && get(form))) ?? get(either);
  const eol = chosen(({ habits }) => habits.eol);
  const texts = each(read, ({ utf8, form: { habits, hasLastLineEnd } }) => {
    const text =
      habits.eol === eol
        ? utf8
        : Buffer.from(utf8.toString('latin1').replaceAll(/\r\n|\n|\r/g, eol), 'latin1');
    return hasLastLineEnd ? text : Buffer.concat([text, Buffer.from(eol)]);
  });
  const form = {
    encoding: chosen(({ encoding }) => encoding),
    habits: { ...either.habits, eol },
    hasLastLineEnd: chosen(({ hasLastLineEnd }) => hasLastLineEnd),
  };
  return { form, texts };
}

export function* cuttingFile(
  { path, isArchive, loaded = [] }: FileToCut,
  bytes: Trio<Buffer>,
  layout: Layout,
): Work<CutFile> {
  const { form, texts } = inOneForm(bytes);
  const copies = loaded.map((block) => ({ ...block, ledPart: false }));
  const known = joined(slicesOf(loaded));
  yield;
  const base = yield* recuttingBlocks(copies, known, texts.base, layout);
  const indexes = new Map<Block, number>();
  yield* forEach(base, (block, at) => indexes.set(block, at));
  function* cut(text: Buffer): ReturnType<typeof sharing> {
    const side = yield* recuttingBlocks(base, texts.base, text, layout);
    yield;
    return yield* sharing(base, indexes, side);
  }
  const [ours, theirs] = [yield* cut(texts.ours), yield* cut(texts.theirs)];
  const blocks = { base, ours: ours.blocks, theirs: theirs.blocks };
  return { path, isArchive, form, blocks, places: { ours: ours.places, theirs: theirs.places } };
}
