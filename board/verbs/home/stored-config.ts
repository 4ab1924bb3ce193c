import { type BoardConfig, ConfigSource } from '../../backings/config.js';
import type { Home } from '../../home/paths.js';

/** A board's configuration as it is on disk now, without opening the board. */
export function configOf(home: Home, slug: string): BoardConfig | null {
  const source = new ConfigSource(home, slug);
  source.refresh();
  return source.read();
}
