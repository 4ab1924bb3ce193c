import type { LanesJson } from '../contract/view-results.js';

export function renderLanes({ lanes }: LanesJson): string[] {
  return lanes.map(({ name }) => name);
}
