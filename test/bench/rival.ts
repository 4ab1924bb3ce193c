// Another tool, with the benchmark's board in it.

export const TIMEOUT_MS = 15_000;

export const COMMON_CALLS = ['show', 'list', 'create', 'comment'] as const;

export interface Rival<Call extends string = (typeof COMMON_CALLS)[number]> {
  name: string;
  calls: Record<Call, (round: number) => unknown>;
  stop?(): Promise<void>;
}
