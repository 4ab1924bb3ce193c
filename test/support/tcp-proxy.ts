// A TCP proxy between two loopback ports, whose link can fail in either of the ways that a network does.
import { once } from 'node:events';
import { type AddressInfo, type Server, type Socket, connect, createServer } from 'node:net';
import { type TlsOptions, createServer as createTlsServer } from 'node:tls';

export class TcpProxy {
  private link: 'up' | 'cut' | 'silent' = 'up';
  private readonly peers = new Map<Socket, Socket>();
  private readonly server: Server;

  private constructor(targetPort: number, tls?: TlsOptions) {
    const accept = (client: Socket) => this.join(client, targetPort);
    this.server = tls ? createTlsServer(tls, accept) : createServer(accept);
  }

  /** With `tls`, it ends TLS and passes plain bytes on. Whoever opens one calls `close`. */
  static async open(targetPort: number, tls?: TlsOptions): Promise<TcpProxy> {
    const proxy = new TcpProxy(targetPort, tls);
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get address(): string {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Closes every connection, and each new one. */
  cut(): void {
    this.link = 'cut';
    for (const socket of this.peers.keys()) socket.destroy();
  }

  /** Connections stay open, but nothing passes. As in TCP, what was sent arrives after `restore`. */
  blackHole(): void {
    this.link = 'silent';
    for (const [socket, peer] of this.peers) socket.unpipe(peer);
  }

  restore(): void {
    if (this.link === 'silent') for (const [socket, peer] of this.peers) socket.pipe(peer);
    this.link = 'up';
  }

  close(): void {
    this.cut();
    this.server.close();
  }

  private join(client: Socket, targetPort: number): void {
    if (this.link === 'cut') return void client.destroy();
    const target = connect(targetPort, '127.0.0.1');
    this.forward(client, target);
    this.forward(target, client);
  }

  private forward(from: Socket, to: Socket): void {
    this.peers.set(from.setNoDelay(), to);
    // An error closes the socket, and its peer is told as a network would tell it.
    from.on('error', () => to.destroy());
    from.on('close', () => {
      this.peers.delete(from);
      to.destroySoon();
    });
    if (this.link === 'up') from.pipe(to);
  }
}
