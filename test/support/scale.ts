/** False in a plain `npm test`, which has to be quick. */
export const IS_FULL = Boolean(process.env.FULL_LOOPS || process.env.PROPERTY_SCALE);

/** The size of a loop, which `PROPERTY_SCALE` multiplies for a longer search than `npm test`'s. */
export function scaled(count: number): number {
  return count * Number(process.env.PROPERTY_SCALE ?? 1);
}

/** The size of a costly loop: `quick`, unless `FULL_LOOPS` or `PROPERTY_SCALE` asks for `full`. */
export function shortened(full: number, quick = Math.ceil(full / 4)): number {
  return IS_FULL ? scaled(full) : quick;
}
