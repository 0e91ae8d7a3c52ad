import { once } from 'node:events';
import http from 'node:http';

const usedPorts = new Set();

/** Listens on a loopback port that this process has not used before, so that its origins are new to every browser. */
export async function listen(server) {
  for (;;) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    if (!usedPorts.has(port)) {
      usedPorts.add(port);
      return port;
    }
    await close(server);
  }
}

export async function close(server) {
  const closed = once(server, 'close');
  server.close();
  server.closeAllConnections();
  await closed;
}

/** A loopback port on which nothing listens. */
export async function freePort() {
  const server = http.createServer();
  const port = await listen(server);
  await close(server);
  return port;
}
