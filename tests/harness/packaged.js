// Sites that come from Debian's packages: python3-doc and python3-django.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { scratchDir } from './files.js';
import { isAlive, output, start } from './programs.js';
import { close, freePort, listen } from './server.js';
import { waitFor } from './wait.js';

const DOCS = '/usr/share/doc/python3/html';
const PYTHON = '/usr/bin/python3';
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

/** Serves the Python documentation: {origin, largeUrl, stop}. The large page has 700 KB. */
export async function servePythonDocs() {
  fs.accessSync(DOCS);
  const server = http.createServer((request, response) => {
    const file = path.join(DOCS, new URL(request.url, 'http://docs.test').pathname);
    fs.readFile(file, (error, bytes) => {
      response.writeHead(error ? 404 : 200, { 'Content-Type': TYPES[path.extname(file)] ?? 'text/plain' }).end(bytes);
    });
  });
  const origin = `http://docs.test:${await listen(server)}`;
  return { origin, largeUrl: `${origin}/library/stdtypes.html`, stop: () => close(server) };
}

/** The admin site of a new Django project, with one account. */
export class DjangoAdmin {
  account = { name: 'ada', password: 'made-up-for-this-test' };
  #cwd = scratchDir();
  #port;
  #process;

  static async start() {
    const site = new DjangoAdmin();
    const { name, password } = site.account;
    const options = { cwd: site.#cwd, env: { DJANGO_SUPERUSER_PASSWORD: password } };
    const python = (line) => output(PYTHON, line.split(' '), options);
    await python('-m django startproject office .');
    await python('manage.py migrate');
    await python(`manage.py createsuperuser --noinput --username ${name} --email ${name}@a.test`);
    site.#port = await freePort();
    await site.up();
    return site;
  }

  get url() {
    return `http://127.0.0.1:${this.#port}/admin/`;
  }

  async up() {
    const args = ['manage.py', 'runserver', '--noreload', `127.0.0.1:${this.#port}`];
    this.#process = start(PYTHON, args, { cwd: this.#cwd, timeoutMs: 0 });
    await waitFor('Django to serve', () => {
      if (!isAlive(this.#process.pid)) throw new Error(`Django did not start:\n${this.#process.output.stderr}`);
      return fetch(this.url, { method: 'HEAD' }).catch(() => false);
    });
  }

  async down() {
    this.#process.kill('SIGTERM');
    await this.#process.ended;
  }
}
