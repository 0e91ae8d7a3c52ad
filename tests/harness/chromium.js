import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { chromium as playwright } from 'playwright-core';
import { atExit } from './cleanup.js';
import { scratchDir } from './files.js';
import { cleanEnv, isRoot } from './programs.js';
import { freePort } from './server.js';
import { valuesOf } from './state.js';
import { DEADLINE_MS, waitFor } from './wait.js';

export const EXECUTABLE = process.env.CHROMIUM || 'chromium';

/** With these a browser can reach nothing but loopback, where the fixture sites' certificate is self-signed. */
export const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup',
  '--no-proxy-server',
  '--password-store=basic',
  '--ignore-certificate-errors',
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/** The flags that have cdp-agent start such a browser. */
export const LAUNCHING = ['--chromium', EXECUTABLE, ...FLAGS.map((flag) => `--chromium-arg=${flag}`)];

// Storage crosses to and from pages as JSON text of pairs, which keeps any key and any code unit.

/** The localStorage of a Playwright page or frame. */
export async function readStorage(frame) {
  const pairs = await frame.evaluate(() => {
    const { key, getItem } = Storage.prototype;
    const found = [];
    for (let name; (name = key.call(localStorage, found.length)) !== null;) {
      found.push([name, getItem.call(localStorage, name)]);
    }
    return JSON.stringify(found);
  });
  return Object.fromEntries(JSON.parse(pairs));
}

/** Sets keys in the localStorage of a Playwright page or frame. A null value removes its key. */
export function writeStorage(frame, items) {
  return frame.evaluate(
    (pairs) => {
      const { setItem, removeItem } = Storage.prototype;
      for (const [name, value] of JSON.parse(pairs))
        (value === null ? removeItem : setItem).call(localStorage, name, value);
    },
    JSON.stringify(Object.entries(items)),
  );
}

/** Sends a Playwright page to `url`, and returns its title there. */
export async function titleAt(page, url) {
  await page.goto(url);
  return page.title();
}

/** A real Chromium on a debugging port of its own, with Playwright attached as a task's client would be. */
export class Chromium {
  #child;
  #exited;
  #client;
  #session;
  #flags = [];
  #home = scratchDir();

  /** With `attach` false, Playwright stays away until `attach()` is called. `flags` are added to the usual. */
  static async start({ attach = true, flags = [] } = {}) {
    const browser = new Chromium();
    browser.#flags = flags;
    await browser.launch({ attach });
    return browser;
  }

  /** One that something else is to start, on a free port. Until then nothing answers at its `url`. */
  static async absent() {
    const browser = new Chromium();
    browser.port = await freePort();
    return browser;
  }

  /** Starts the process: after the first time, on the same port. */
  async launch({ keepProfile = false, attach = true } = {}) {
    if (!keepProfile) this.profileDir = path.join(scratchDir(), 'profile');
    const args = [
      '--headless',
      ...FLAGS,
      ...this.#flags,
      `--remote-debugging-port=${this.port ?? 0}`,
      `--user-data-dir=${this.profileDir}`,
    ];
    if (isRoot) args.push('--no-sandbox');
    // Its own process group, so that killing it takes its renderers too.
    const child = spawn(EXECUTABLE, [...args, 'about:blank'], {
      detached: true,
      env: cleanEnv({ HOME: this.#home, TMPDIR: this.#home }),
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    await once(child, 'spawn');
    this.#child = child;
    this.#exited = once(child, 'exit').then(atExit(() => this.#killGroup()));

    let log = '';
    child.stderr.on('data', (text) => (log += text)).unref();
    const [, port] = await waitFor("Chromium's debugging port", () => {
      if (!this.running) throw new Error(`Chromium did not start:\n${log}`);
      return /DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)\//.exec(log);
    });
    this.port = Number(port);
    if (attach) await this.attach();
  }

  async attach() {
    this.#client = await playwright.connectOverCDP(this.url);
    this.#session = await this.#client.newBrowserCDPSession();
    /** Playwright's view of the default context. */
    this.context = this.#client.contexts()[0];
    this.context.setDefaultTimeout(DEADLINE_MS);
  }

  async detach() {
    await this.#client?.close();
  }

  /** A browser context that Playwright creates and owns. */
  async newContext(options) {
    const context = await this.#client.newContext(options);
    context.setDefaultTimeout(DEADLINE_MS);
    return context;
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get pid() {
    return this.#child.pid;
  }

  get running() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  #killGroup() {
    if (this.running) process.kill(-this.pid, 'SIGKILL');
  }

  /** Ends it as a crash would. */
  async kill() {
    this.#killGroup();
    await this.#exited;
    await this.detach();
  }

  /** A new browser takes the port. With `keepProfile` the old one first quits, saving its profile for the new one. */
  async restart({ keepProfile = false } = {}) {
    if (keepProfile) {
      // The connection may end before the reply comes.
      this.send('Browser.close').catch(() => {});
      await waitFor('Chromium to quit', () => !this.running);
    }
    await this.kill();
    await this.launch({ keepProfile });
  }

  /** Leaves one blank tab and no cookies. Storage stays, so the next user needs origins of its own. */
  async reset() {
    if (!this.running) return this.launch();
    const others = this.context.pages();
    if (others[0]?.url() === 'about:blank') others.shift();
    else await this.context.newPage();
    await Promise.all([...others, ...this.#client.contexts().slice(1)].map((opened) => opened.close()));
    this.context.removeAllListeners('page');
    await this.send('Storage.clearCookies');
  }

  /** Sends a CDP command on the browser's session. */
  send(method, params) {
    return this.#session.send(method, params);
  }

  /** Opens a tab, and returns its Playwright page. */
  async open(url) {
    const page = await this.context.newPage();
    await page.goto(url);
    return page;
  }

  /** Loads a page in a tab that is then closed, and returns its title. */
  async visit(url) {
    const page = await this.open(url);
    return page.title().finally(() => page.close());
  }

  /** The ids of the targets of one type. Hidden tabs are of type 'other'. */
  async targets(type) {
    const { targetInfos } = await this.send('Target.getTargets');
    return targetInfos.filter((target) => target.type === type).map(({ targetId }) => targetId);
  }

  /** The cookies as CDP gives them. */
  async cookieJar() {
    return (await this.send('Storage.getCookies')).cookies;
  }

  /** The cookies' values, by name. */
  async cookies() {
    return valuesOf(await this.cookieJar());
  }

  async setCookies(...cookies) {
    await this.send('Storage.setCookies', { cookies });
  }

  deleteCookies(...cookies) {
    return this.setCookies(...cookies.map((one) => ({ ...one, expires: 1 })));
  }

  /** An origin's localStorage, read in a tab that is then closed. */
  async storage(origin) {
    const page = await this.open(origin);
    const items = await readStorage(page);
    await page.close();
    return items;
  }

  /** Changes an origin's localStorage in a tab that stays open, and returns that page. */
  async setStorage(origin, items) {
    const page = await this.open(origin);
    await writeStorage(page, items);
    return page;
  }

  /** Kills the process that holds the cookie jar, and waits for Chromium to replace it. */
  killNetworkService() {
    return this.#killService('network.mojom.NetworkService');
  }

  /** The same for the process that holds localStorage. */
  killStorageService() {
    return this.#killService('storage.mojom.StorageService');
  }

  async #killService(name) {
    const find = async () => {
      const { processInfo } = await this.send('SystemInfo.getProcessInfo');
      return processInfo.find(({ type }) => type === name)?.id;
    };
    const old = await waitFor(name, find);
    process.kill(old, 'SIGKILL');
    await waitFor(`a new ${name}`, async () => ((await find()) || old) !== old);
  }
}
