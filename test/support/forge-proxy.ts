// A loopback server that stands before a forge: it records each call, and lets a test interfere.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Test } from 'tap';

export interface Call {
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** Parsed JSON, if there was a body. */
  body?: any;
  /** Set once it is answered. */
  status?: number;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  /** Sent as JSON, unless it is a string. */
  body?: any;
}

/** A hook may give an answer of its own, or `drop` the connection, or just take its time. */
type Interference = Answer | 'drop' | undefined | void;

export class ForgeProxy {
  url = '';
  readonly calls: Call[] = [];
  /** Runs before the forge sees a call. If it answers or drops, the forge never does. */
  before?: (call: Call) => Interference | Promise<Interference>;
  /** Runs when the forge has acted, before the caller hears of it. */
  after?: (call: Call, answer: Answer) => Interference | Promise<Interference>;

  static async start(t: Test, forge: (call: Call) => Answer | Promise<Answer>) {
    const proxy = new ForgeProxy();
    const serve = async (request: IncomingMessage, response: ServerResponse) => {
      const sent = await text(request).catch(() => null);
      if (sent === null) return;
      const { method = '', url: path = '', headers } = request;
      const call: Call = { method, path, headers, body: sent ? JSON.parse(sent) : undefined };
      proxy.calls.push(call);
      let answer = await proxy.before?.(call);
      if (!answer) {
        const given = await forge(call);
        answer = (await proxy.after?.(call, given)) ?? given;
      }
      if (answer === 'drop') return void response.destroy();
      call.status = answer.status;
      response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
      response.end(typeof answer.body === 'string' ? answer.body : JSON.stringify(answer.body));
    };
    const server = createServer((request, response) => void serve(request, response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.teardown(() => server.close().closeAllConnections());
    proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return proxy;
  }

  /** The calls that GitHub would count: all but those that it answers with 304. */
  get counted(): number {
    return this.calls.filter(({ status }) => status !== 304).length;
  }

  get writes(): Call[] {
    return this.calls.filter(({ method }) => method !== 'GET');
  }
}

/** Asks a server behind the proxy, whose address becomes `shownAs` wherever the answer has it. */
export async function forward(origin: string, shownAs: string, call: Call): Promise<Answer> {
  const response = await fetch(origin + call.path, {
    method: call.method,
    redirect: 'manual',
    headers: {
      authorization: call.headers.authorization ?? '',
      'content-type': 'application/json',
    },
    body: JSON.stringify(call.body),
  });
  const shown = (text: string) => text.replaceAll(origin, shownAs);
  const kept = [...response.headers].filter(([name]) => /^(link|location|x-total)/.test(name));
  const body = shown(await response.text());
  return {
    status: response.status,
    headers: Object.fromEntries(kept.map(([name, value]) => [name, shown(value)])),
    body: /^[[{]/.test(body) ? JSON.parse(body) : body,
  };
}
