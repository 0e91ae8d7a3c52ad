import { once } from 'node:events';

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
