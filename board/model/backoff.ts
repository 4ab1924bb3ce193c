/** The wait after it has been doubled so many times, up to a bound. */
export function backoffMs(firstMs: number, doublings: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** Math.min(doublings, 30), longestMs);
}
