// Reads and writes a repository's resources: paths, pages, ETags, and checking what comes back.
import type * as z from 'zod';
import { ForgeError, type ForgeFailure, failedAs } from '../forge.js';
import { type Answer, numberIn } from './answers.js';
import type { Connection } from './connection.js';
import { EtagCache } from './etag-cache.js';

const MOST_PAGES = 1000;

/** Those that the route names in braces go into its path, and the others into its query. */
type Parameters = Readonly<Record<string, string | number | undefined>>;

export interface Paging {
  /** The query that asks for the largest page. */
  readonly query: Parameters;
  /** A page of this many may have another after it, whatever its `Link` header says. */
  readonly fullAt: number;
}

interface Page<T> {
  readonly value: T;
  /** The query of the next page. */
  readonly next: string | null;
  /** An ETag covers only the body, so the links of a page that is kept can be out of date. */
  readonly hasTrueLinks: boolean;
  readonly total: number | null;
}

/** `Route` is a method and a path under the repository's, such as `GET /pulls/{pull_number}`. */
export class Client<Route extends string = string> {
  private readonly cache = new EtagCache();

  constructor(
    readonly connection: Connection,
    private readonly paging: Paging,
  ) {}

  async get<T>(route: Route, parameters: Parameters, shape: z.ZodType<T>): Promise<T> {
    return (await this.read(pathOf(route, parameters), shape)).value;
  }

  /**
   * Every page. Only the query of a `Link` is used, so no link can lead the token elsewhere. GitHub's
   * name the repository by its id, and those of a Gitea behind a proxy may name another host.
   */
  async list<T>(route: Route, parameters: Parameters, shape: z.ZodType<T[]>): Promise<T[]> {
    const pathAt = (page: number): string =>
      pathOf(route, { ...parameters, ...this.paging.query, page });
    const items: T[] = [];
    let [path, before]: [string, Page<T[]>?] = [pathAt(1)];
    for (let count = 1; count <= MOST_PAGES; count++) {
      const page: Page<T[]> = await this.read(path, shape);
      // Some lists ignore `page`.
      if (before && JSON.stringify(before.value) === JSON.stringify(page.value)) return items;
      if (before?.next && (page.total ?? Infinity) < (before.total ?? 0)) {
        throw nonsense(route, 'lost an item while it was read, so a page may have skipped another');
      }
      items.push(...page.value);
      const mayGoOn = page.value.length >= this.paging.fullAt && !page.hasTrueLinks;
      if (page.next === null && !mayGoOn) return items;
      path = page.next === null ? pathAt(count + 1) : `${path.replace(/\?.*/, '')}?${page.next}`;
      before = page;
    }
    throw nonsense(route, `has over ${MOST_PAGES} pages`);
  }

  async write<T>(
    route: Route,
    parameters: Parameters,
    body: object,
    shape: z.ZodType<T>,
  ): Promise<T> {
    const [method = '', path] = [route.split(' ')[0], pathOf(route, parameters)];
    return checked(await this.connection.send({ method, path, body }), shape, route);
  }

  private async read<T>(path: string, shape: z.ZodType<T>): Promise<Page<T>> {
    const kept = this.cache.get(path);
    const answer = await this.connection.send({ method: 'GET', path, etag: kept?.etag });
    if (kept && answer.status === 304) {
      this.cache.set(path, kept);
      return JSON.parse(kept.json) as Page<T>;
    }
    const { etag, link: links } = answer.headers;
    const link = /<[^>?]*\?([^>]*)>;\s*rel="next"/.exec(String(links))?.[1];
    const page = {
      value: checked(answer, shape, `GET ${path.replace(/\?.*/, '')}`),
      next: link === undefined ? null : String(new URLSearchParams(link)),
      hasTrueLinks: links !== undefined && etag === undefined,
      total: numberIn(answer, 'x-total-count') || null,
    };

    if (typeof etag === 'string') this.cache.set(path, { etag, json: JSON.stringify(page) });
    else this.cache.delete(path);
    return page;
  }
}

function nullIf(...kinds: ForgeFailure['kind'][]): <T>(reading: Promise<T>) => Promise<T | null> {
  return (reading) =>
    reading.catch((error: unknown) => {
      if (failedAs(error, ...kinds)) return null;
      throw error;
    });
}

/** For what may not exist. */
export const ifPresent = nullIf('gone');
/** For what may also be kept from this token. */
export const ifReadable = nullIf('gone', 'refused');

function pathOf(route: string, parameters: Parameters): string {
  const rest = new Map(Object.entries(parameters).filter(([, value]) => value !== undefined));
  const path = route.replace(/^\w+ /, '').replaceAll(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(rest.get(name) ?? '');
    // Names come from the forge and from cards, and these would lead out of the repository.
    if (/^$|(?:^|\/)\.\.?(?:\/|$)/.test(value)) {
      throw new ForgeError({ kind: 'gone' }, `${route} has no such ${name}`);
    }
    rest.delete(name);
    return encodeURIComponent(value.toWellFormed());
  });
  const query = new URLSearchParams(
    [...rest].map(([name, value]): [string, string] => [name, String(value)]),
  );
  return rest.size > 0 ? `${path}?${String(query)}` : path;
}

function checked<T>({ data }: Answer, shape: z.ZodType<T>, route: string): T {
  const result = shape.safeParse(data);
  if (result.success) return result.data;
  const where = result.error.issues[0]?.path.join('.');
  throw nonsense(route, `is not what the API describes${where ? `, at ${where}` : ''}`);
}

function nonsense(route: string, what: string): ForgeError {
  return new ForgeError({ kind: 'down' }, `the answer to ${route} ${what}`);
}
