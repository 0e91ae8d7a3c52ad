// Egress proxies for the fixture sites. Neither looks a name up: every host is on loopback.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { scratchDir } from './files.js';
import { output, program, start } from './programs.js';
import { close, freePort, listen } from './server.js';
import { waitFor } from './wait.js';

/** One that passes everything on, and keeps its connections open. `hosts` are those that it was asked for. */
export async function startOpenProxy() {
  const hosts = new Set();
  const tunnels = new Set();
  const server = http.createServer((request, response) => {
    const { hostname, port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    hosts.add(hostname);
    const onward = http.request({ host: '127.0.0.1', port, path: pathname + search, method, headers, agent: false });
    onward.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', ({ url }, socket) => {
    const { hostname, port } = new URL(`http://${url}`);
    hosts.add(hostname);
    const onward = net.connect(Number(port), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(onward).pipe(socket);
    });
    for (const end of [socket, onward]) tunnels.add(end.on('error', () => socket.destroy()));
  });
  const port = await listen(server);
  const stop = () => {
    for (const end of tunnels) end.destroy();
    return close(server);
  };
  return { port, url: `http://127.0.0.1:${port}`, hosts, stop };
}

/** A real Tinyproxy with the filter that `cdp-agent allowlist` prints for `hosts`, in front of an open proxy. */
export async function startTinyproxy(hosts, upstream) {
  const [dir, port] = [scratchDir(), await freePort()];
  const [filter, settings] = ['filter', 'tinyproxy.conf'].map((name) => path.join(dir, name));
  const env = { BROWSER_ALLOWED_HOSTS: hosts };
  fs.writeFileSync(filter, await output(program('cdp-agent'), ['allowlist', '--tinyproxy'], { env }));
  const lines = [`Port ${port}`, 'Listen 127.0.0.1', `Upstream http 127.0.0.1:${upstream.port}`, 'LogLevel Critical'];
  fs.writeFileSync(settings, [...lines, `Filter "${filter}"`, 'FilterDefaultDeny Yes', ''].join('\n'));

  const child = start('tinyproxy', ['-d', '-c', settings], { timeoutMs: 0 });
  await waitFor('Tinyproxy', () => {
    const probe = net.connect(port, '127.0.0.1');
    return once(probe, 'connect').then(
      () => probe.destroy(),
      () => false,
    );
  });
  const stop = () => {
    child.kill('SIGKILL');
    return child.ended;
  };
  return { url: `http://127.0.0.1:${port}`, stop };
}
