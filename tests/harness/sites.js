import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { scratchDir } from './files.js';
import { output } from './programs.js';
import { close, listen } from './server.js';
import { times } from './state.js';
import { waitFor } from './wait.js';

let certificate;

async function makeCertificate() {
  const cwd = scratchDir();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=fixture.test';
  await output('openssl', [...request.split(' '), '-keyout', 'key', '-out', 'cert'], { cwd });
  return { key: fs.readFileSync(path.join(cwd, 'key')), cert: fs.readFileSync(path.join(cwd, 'cert')) };
}

/**
 * Every *.test site, over http and https. A path that is not set up is an empty page.
 * Each instance has new ports, and therefore origins whose storage is empty.
 */
export class Sites {
  /** Each request so far: {host, path, cookie}. The Cookie header has one character for each byte. */
  requests = [];
  #servers;
  #ports;
  #replies = new Map();

  static async start() {
    const sites = new Sites();
    const answer = (request, response) => sites.#answer(request, response);
    certificate ??= makeCertificate();
    sites.#servers = [http.createServer(answer), https.createServer(await certificate, answer)];
    const [plain, secure] = await Promise.all(sites.#servers.map(listen));
    sites.#ports = { http: plain, https: secure };
    return sites;
  }

  async stop() {
    await Promise.all(this.#servers.map(close));
  }

  origin(host = 'a.test', scheme = 'http') {
    return `${scheme}://${host}:${this.#ports[scheme]}`;
  }

  /**
   * Sets up a new path on every host, and returns its address at `origin`. The reply is {status, headers} with either
   * `html` or a bare `body`, all optional, or a function that makes one of the request.
   */
  serve(origin, reply) {
    const route = `/${this.#replies.size}`;
    this.#replies.set(route, reply);
    return origin + route;
  }

  /** A `url` that is not answered until `release(reply)`. `reached()` waits for a request to it. */
  hold(origin = this.origin()) {
    let release;
    let asked = false;
    const reply = new Promise((resolve) => (release = resolve));
    const url = this.serve(origin, () => {
      asked = true;
      return reply;
    });
    return { url, release, reached: () => waitFor(`a request for ${url}`, () => asked) };
  }

  /** The address of a page that sends these Set-Cookie lines. */
  settingCookies(origin, ...lines) {
    return this.serve(origin, { headers: { 'Set-Cookie': lines } });
  }

  /** The address of a page that runs `script` as it loads. */
  running(origin, script) {
    return this.serve(origin, { html: `<body><script>${script}</script>` });
  }

  /** Has `browser` install a service worker that answers every request of `origin` with `html`, after a fetch. */
  async installWorker(browser, origin, html) {
    const answer = `new Response(${JSON.stringify(html)}, { headers: { 'Content-Type': 'text/html' } })`;
    const body = `onfetch = (event) => event.respondWith(fetch('/from-worker').then(() => ${answer}))`;
    const page = await browser.open(origin);
    await page.evaluate(
      async (url) => {
        await navigator.serviceWorker.register(url);
        await navigator.serviceWorker.ready;
      },
      this.serve(origin, { headers: { 'Content-Type': 'text/javascript' }, body }),
    );
    await page.close();
  }

  /** localStorage for `count` different sites, each holding `items`. */
  storageOfMany(count, items) {
    return Object.fromEntries(times(count, (index) => [this.origin(`site${index}.test`), items]));
  }

  /** Has `browser` visit `origin`, and returns the name=value pairs that it sent, sorted. */
  async cookiesSentBy(browser, origin = this.origin()) {
    const url = this.serve(origin, {});
    await browser.visit(url);
    const { cookie } = this.requests.find((request) => origin + request.path === url);
    return cookie ? cookie.split('; ').sort() : [];
  }

  async #answer(request, response) {
    const reply = this.#replies.get(request.url.split('?')[0]) ?? {};
    this.requests.push({ host: request.headers.host, path: request.url, cookie: request.headers.cookie });
    const { status = 200, headers = {}, html = '', body } = typeof reply === 'function' ? await reply(request) : reply;
    response.writeHead(status, { 'Content-Type': 'text/html', 'Cache-Control': 'no-store', ...headers });
    // The icon keeps the browser from asking for one later. With a Buffer, Node sends headers as Latin-1.
    response.end(Buffer.from(body ?? `<!doctype html><link rel="icon" href="data:,">${html}`));
  }
}
