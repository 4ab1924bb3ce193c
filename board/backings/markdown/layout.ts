export type Layout = 'sections' | 'lanes';

/** What the configuration says. Whatever it leaves out comes from the document. */
export interface LayoutOptions {
  readonly layout?: Layout | undefined;
  /** A status word for each heading that the vocabulary does not place. */
  readonly lanes?: Readonly<Record<string, string>> | undefined;
}

export function detectLayout(bytes: Buffer): Layout {
  return bytes.includes('kanban-plugin') ? 'lanes' : 'sections';
}
