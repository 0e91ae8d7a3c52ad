// `cdp-agent mcp` as its clients see it, and what the tests of its tools share.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, afterEach, before } from 'node:test';
import { Agent } from './agent.js';
import { LAUNCHING } from './chromium.js';
import { scratchDir } from './files.js';
import { assertNoFaultReport, cleanEnv, isAlive, needsNode20, program } from './programs.js';
import { Sites } from './sites.js';
import { DEADLINE_MS, waitFor } from './wait.js';

export const MAX_REPLY_CHARS = 30_000;
export const OLD = '2025-11-25';
export const NEW = '2026-07-28';

/** Each revision of the protocol, with the options of a test that uses its client. */
export const REVISIONS = [
  [OLD, {}],
  [NEW, { skip: needsNode20(`the client for ${NEW}`) }],
];

const CLIENTS = {
  async [OLD]() {
    const { Client } = await import('@modelcontextprotocol/sdk/client/index.js');
    const { StdioClientTransport } = await import('@modelcontextprotocol/sdk/client/stdio.js');
    const { ElicitRequestSchema } = await import('@modelcontextprotocol/sdk/types.js');
    const callTool = (client, request, options) => client.callTool(request, undefined, options);
    return { Client, StdioClientTransport, callTool, elicitation: ElicitRequestSchema };
  },
  async [NEW]() {
    const { Client } = await import('@modelcontextprotocol/client');
    const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
    const callTool = (client, request, options) => client.callTool(request, options);
    const settings = { versionNegotiation: { mode: { pin: NEW } } };
    return { Client, StdioClientTransport, callTool, elicitation: 'elicitation/create', settings };
  },
};

/**
 * Starts any MCP server ({command, args, cwd, env}) under the official client of a revision.
 * With `onQuestion`, the client offers elicitation, and answers with what that gives.
 */
export async function connectTo(server, { revision = OLD, onQuestion } = {}) {
  const { Client, StdioClientTransport, callTool, elicitation, settings } = await CLIENTS[revision]();
  const capabilities = onQuestion ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: 'authstate-tests', version: '1' }, { capabilities, ...settings });
  const transport = new StdioClientTransport({ ...server, stderr: 'pipe' });
  const link = {
    client,
    stderr: '',
    send: (name, args, options) => callTool(client, { name, arguments: args }, { timeout: DEADLINE_MS, ...options }),
  };
  transport.stderr.on('data', (text) => (link.stderr += text));
  if (onQuestion) client.setRequestHandler(elicitation, ({ params }) => onQuestion(params));
  await client.connect(transport).catch((error) => assert.fail(`${error.message}\n${link.stderr}`));
  link.pid = transport.pid;
  return link;
}

/** One `cdp-agent mcp`, with a client. */
export class Mcp {
  /** The names of the tools that have succeeded. */
  used = new Set();
  #link;
  #tmp = scratchDir();

  /**
   * `api` is the user whose logins it carries, `browser` one to attach to, and `flags` are added to its command line.
   * Without `browser` it launches its own. `consent` null leaves the default. `hosts` is its allowlist.
   * The rest is for connectTo().
   */
  constructor({ workspace = scratchDir(), dir = path.join(workspace, 'work'), ...settings } = {}) {
    Object.assign(this, { workspace, dir, settings });
  }

  static async connect(settings) {
    const mcp = new Mcp(settings);
    mcp.#link = await connectTo(mcp.server, settings);
    return mcp;
  }

  /** How it is started: {command, args, cwd, env}. */
  get server() {
    const { api, browser, consent = 'allow', flags = [], hosts } = this.settings;
    const args = [
      ...['mcp', '--dir', this.dir, '--workspace', this.workspace],
      ...(browser ? ['--cdp', browser.url] : LAUNCHING),
      ...(api ? ['--url', api.url, '--user', api.user] : []),
      ...(consent ? ['--consent', consent] : []),
      ...flags,
    ];
    const env = cleanEnv({ TMPDIR: this.#tmp, ...(hosts && { BROWSER_ALLOWED_HOSTS: hosts }), ...(api && { AUTHSTATE_TOKEN: api.token }) });
    return { command: program('cdp-agent'), args, cwd: this.workspace, env };
  }

  get pid() {
    return this.#link.pid;
  }

  get client() {
    return this.#link.client;
  }

  get stderr() {
    return this.#link.stderr;
  }

  /** What it and its browser have put in the temporary folder. */
  get temporaryFiles() {
    return fs.readdirSync(this.#tmp);
  }

  /** A path in the workspace. */
  path(...names) {
    return path.resolve(this.workspace, ...names);
  }

  /** Puts a file in the workspace, and returns its path. */
  write(name, content) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
    return this.path(name);
  }

  /** The report of `cdp-agent status` in its work folder. */
  status() {
    return new Agent({ api: null, browser: {}, dir: this.dir }).run('status');
  }

  /** Calls a tool, whatever comes of it: {isError, text, image}. Every reply must have the usual shape and size. */
  async try(name, args = {}, options = {}) {
    const { content, isError = false } = await this.#link.send(name, args, options);
    const [{ text }, image] = content;
    assert.deepEqual(
      content.map(({ type }) => type),
      args.inline && image ? ['text', 'image'] : ['text'],
    );
    assert.ok([...text].length <= MAX_REPLY_CHARS, `${name} gave ${text.length} characters`);
    if (!isError) this.used.add(name);
    return { isError, text, image };
  }

  /** Calls a tool that must succeed, and returns its text. */
  async call(name, args, options) {
    const { isError, text } = await this.try(name, args, options);
    assert.ok(!isError, `${name} failed: ${text}`);
    return text;
  }

  /** Calls a tool that must fail with a text that matches `pattern`, and returns that text. */
  async refuse(pattern, name, args) {
    const { isError, text } = await this.try(name, args);
    assert.ok(isError, `${name} ${JSON.stringify(args)} succeeded: ${text}`);
    assert.match(text, pattern);
    return text;
  }

  /** Goes to `url`, and returns the title there. */
  async visit(url, args) {
    return field(await this.call('browser_navigate', { url, ...args }), 'Title');
  }

  evaluate(expression, args) {
    return this.call('browser_evaluate', { expression, ...args });
  }

  /** The ref of the element with this role and name, from a new snapshot. */
  async ref(role, name, args) {
    return refIn(await this.call('browser_snapshot', { find: name, ...args }), role, name);
  }

  /** Makes a session, which becomes the current one, and returns its handle. */
  async newSession(name) {
    return field(await this.call('browser_session', { action: 'create', name }), 'Session');
  }

  /** The handles of the conversation's sessions. */
  async sessions() {
    return firstWords(await this.call('browser_session', { action: 'list' }));
  }

  /** A session's pages: {url, title, current}. */
  async pages(args) {
    const lines = (await this.call('browser_list_pages', args)).matchAll(/^\d+: (\S+) "(.*)"(.*)$/gm);
    return [...lines].map(([, url, title, rest]) => ({ url, title, current: rest.endsWith('(current)') }));
  }

  /** Ends it as a client does. Returns the id of its hub, if it had one, which may live on. */
  async close() {
    const hub = isAlive(this.pid) && fs.existsSync(path.join(this.dir, 'agent.sock')) && (await this.status()).pid;
    await this.client.close();
    assertNoFaultReport(this.#link.stderr, 'cdp-agent mcp');
    return hub;
  }

  /** The same for a hub's last client: it waits for the hub to end. */
  async stop() {
    await allEnded([await this.close()]);
  }
}

/** Waits for processes to end. */
export function allEnded(pids) {
  return waitFor(`the end of processes ${pids}`, () => !pids.filter(Boolean).some(isAlive));
}

/** What follows `label: ` on a line of a reply. */
export function field(text, label) {
  const [, value] = new RegExp(`^${label}: ?(.*)$`, 'm').exec(text) ?? assert.fail(`no ${label} in:\n${text}`);
  return value;
}

export function firstWords(text) {
  return text.split('\n').map((line) => /^[\w-]*/.exec(line)[0]);
}

/** The ref of the first element in a snapshot that has this role and name. */
export function refIn(snapshot, role, name) {
  const line = snapshot.split('\n').find((one) => one.includes(`- ${role} "${name}"`) && one.includes('[ref='));
  assert.ok(line, `no ${role} "${name}" in:\n${snapshot.slice(0, 3000)}`);
  return /\[ref=(e\d+)\]/.exec(line)[1];
}

export function pngSize(bytes) {
  assert.equal(bytes.toString('latin1', 1, 4), 'PNG');
  return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
}

/** The file that a screenshot's reply names, which must be a PNG of the size stated: {file, bytes, width, height}. */
export function savedShot(mcp, text) {
  const [, name, ...stated] = /^Saved (.+) \((\d+)x(\d+)\)/m.exec(text) ?? assert.fail(text);
  const bytes = fs.readFileSync(mcp.path(name));
  const { width, height } = pngSize(bytes);
  assert.deepEqual([width, height], stated.map(Number));
  return { file: mcp.path(name), bytes, width, height };
}

/** Script that keeps its page's thread waiting until `url` is answered. */
export function blockingOn(url) {
  return `{ const request = new XMLHttpRequest(); request.open('GET', '${url}', false); request.send(); }`;
}

/**
 * Gives the tests of a `describe` block a function like Mcp.connect(), whose servers are closed after each test.
 * Call it before the fixtures that those servers need, so that they end first.
 */
export function useMcp() {
  const open = [];
  const hubs = [];
  afterEach(async () => {
    for (const mcp of open.splice(0)) hubs.push(await mcp.close());
  });
  after(() => allEnded(hubs));
  return async (settings) => {
    const mcp = await Mcp.connect(settings);
    open.push(mcp);
    return mcp;
  };
}

/** `sites` for the block, and `page(html, host)`, which gives the address of a new page. */
export function useSites() {
  const world = { page: (html, host) => world.sites.serve(world.sites.origin(host), { html }) };
  before(async () => {
    world.sites = await Sites.start();
  });
  after(() => world.sites.stop());
  return world;
}

/** useSites(), and one `mcp` whose tests hand its page on. `show(html)` sends it to a new page, and gives the address. */
export function useTools(settings) {
  const world = useSites();
  before(async () => {
    world.mcp = await Mcp.connect(settings);
  });
  after(() => world.mcp?.stop());
  world.show = async (html) => {
    const url = world.page(html);
    await world.mcp.visit(url);
    return url;
  };
  return world;
}
