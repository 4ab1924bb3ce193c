// Another tool, with the benchmark's board in it.

export const TIMEOUT_MS = 15_000;

type Call = (round: number) => unknown;

export interface Rival {
  name: string;
  calls: Record<'show' | 'list' | 'create' | 'comment', Call> &
    Partial<Record<'show --json' | 'list --json', Call>>;
  stop?(): Promise<void>;
}
