import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { before, describe, it } from 'node:test';
import { Agent } from '../harness/agent.js';
import { savedShot, useMcp, useTools } from '../harness/mcp.js';
import { panelUrlIn, requestFrom, usePanels } from '../harness/panel.js';
import { assertRefusal, assertStatus } from '../harness/programs.js';
import { freePort } from '../harness/server.js';
import { waitFor } from '../harness/wait.js';

const SOCKET = '/api/browser/socket';
const NAMED = 'https://console.test';
const UPGRADE = {
  Connection: 'Upgrade',
  Upgrade: 'websocket',
  'Sec-WebSocket-Version': '13',
  'Sec-WebSocket-Key': Buffer.alloc(16).toString('base64'),
};

/** In a page: opens a socket, which keeps what it gets in `heard`, and has a promise of its close code as `ended`. */
async function openSocket(route) {
  const socket = new WebSocket(`ws://${location.host}${route}`);
  socket.heard = [];
  socket.ended = new Promise((resolve) => (socket.onclose = ({ code }) => resolve(code)));
  socket.onmessage = ({ data }) => socket.heard.push(typeof data === 'string' ? JSON.parse(data) : { picture: true });
  await new Promise((resolve) => (socket.onopen = resolve));
  return socket;
}

describe("the panel's door", () => {
  const open = usePanels();
  const connect = useMcp();
  const world = useTools({ flags: ['--panel', '--panel-origin', NAMED] });
  let url, address, token;

  before(async () => {
    url = await panelUrlIn(world.mcp.dir);
    [address, token] = url.split('#');
  });

  /** A WebSocket of the panel's own origin, for what its page would never send. */
  async function dial(panel) {
    const socket = await panel.page.evaluateHandle(openSocket, SOCKET);
    const heard = (member) => socket.evaluate((one, name) => one.heard.map((got) => got[name]).filter(Boolean), member);
    return {
      heard,
      send: (message) =>
        socket.evaluate((one, text) => one.send(text), typeof message === 'string' ? message : JSON.stringify(message)),
      hear: (member, count = 1) => waitFor(member, async () => (await heard(member))[count - 1]),
      end: () => socket.evaluate(async (one) => [await one.ended, one.heard.length]),
    };
  }

  /** A socket that has been let in, and watches the agent's tab. */
  async function watchRaw() {
    const socket = await dial(await open(address));
    await socket.send({ token });
    const [{ current }] = await socket.hear('stages');
    await socket.send({ do: 'watch', tab: current, serial: 1 });
    await socket.hear('picture');
    return socket;
  }

  it('closes with 4001, and says nothing, unless the first frame is the token', async () => {
    const panel = await open(address);
    const silent = await dial(panel);
    const other = `${token.slice(0, -1)}${token.endsWith('0') ? '1' : '0'}`;

    for (const first of [
      { token: other },
      { token: `${token}0` },
      { token: '' },
      { token: [token] },
      { do: 'ping' },
      token,
      '',
    ]) {
      const socket = await dial(panel);
      await socket.send(first);
      await socket.send({ token });
      assert.deepEqual(await socket.end(), [4001, 0], JSON.stringify(first));
    }
    assert.deepEqual(await silent.end(), [4001, 0]);
  });

  it('tells a person whose address is wrong, and takes the right one in its place', async () => {
    const panel = await open(address);
    await panel.says('This address has no token');
    await panel.page.goto(`${address}#wrong`);
    await panel.says('This address is wrong or out of date');

    await panel.page.goto(url);
    await panel.says('Nothing to watch yet');
    await panel.page.reload();

    await panel.says('Nothing to watch yet');
    assert.equal(panel.page.url(), address);
  });

  it('refuses a foreign Origin or Host, and takes its own and the named one', async () => {
    const { port } = new URL(url);
    const cases = [
      [true, {}],
      [true, { Origin: `http://localhost:${port}`, Host: `localhost:${port}` }],
      [true, { Origin: NAMED, Host: 'console.test' }],
      [false, { Origin: 'http://a.test' }],
      [false, { Origin: 'null' }],
      [false, { Origin: 'http://127.0.0.1:1' }],
      [false, { Origin: 'http://console.test' }],
      [false, { Origin: `${NAMED}.a.test` }],
      [false, { Host: `a.test:${port}` }],
      [false, { Host: `a.test:${port}`, Origin: `http://a.test:${port}` }],
    ];

    for (const [isTaken, headers] of cases) {
      const page = await requestFrom(url, '/', { headers });
      const { status, socket } = await requestFrom(url, SOCKET, { headers: { ...UPGRADE, ...headers } });
      socket?.destroy();
      assert.deepEqual([page.status, status], isTaken ? [200, 101] : [403, 403], JSON.stringify(headers));
    }
  });

  it('serves only its own files, under a strict policy', async () => {
    const { headers } = await requestFrom(url, '/');

    assert.match(headers['content-security-policy'], /^default-src 'none';.* frame-ancestors https:\/\/console\.test$/);
    assert.doesNotMatch(headers['content-security-policy'], /unsafe|\*/);
    assert.equal((await requestFrom(url, '/kit.js')).status, 404);
    assert.equal((await requestFrom(url, '/', { method: 'POST', body: 'x' })).status, 405);
  });

  it('keeps no idle connection', async () => {
    const { host, hostname, port } = new URL(url);
    const [silent, served] = [net.connect(port, hostname), net.connect(port, hostname)];

    silent.end();
    served.write(`GET / HTTP/1.1\r\nHost: ${host}\r\nConnection: keep-alive\r\n\r\n`);

    await waitFor('both to be closed', () => [silent, served].every((socket) => socket.resume().destroyed));
  });

  it('serves unnamed screenshots to the holder of the token, and no other file', async () => {
    const { mcp } = world;
    await world.show('<h1>Smile</h1>');
    const { file, bytes } = savedShot(mcp, await mcp.call('browser_screenshot'));
    const get = (name, credential = token) =>
      requestFrom(url, `/api/browser/shot/${name}`, {
        headers: credential ? { Authorization: `Bearer ${credential}` } : {},
      });
    const outside = mcp.write('shot-outside.png', 'private');
    mcp.write('browser-shots/other.png', 'private');
    mcp.write('browser-shots/shot-folder.png/shot-inner.png', 'private');
    fs.symlinkSync(outside, mcp.path('browser-shots/shot-soft.png'));
    fs.linkSync(outside, mcp.path('browser-shots/shot-hard.png'));

    const served = await get(path.basename(file));
    assert.deepEqual([served.status, served.headers['content-type'], served.body], [200, 'image/png', bytes]);
    assert.equal((await get(path.basename(file), null)).status, 401);
    assert.equal((await get(path.basename(file), 'wrong')).status, 401);
    for (const [name, status] of Object.entries({
      '../shot-outside.png': 404,
      '..%2Fshot-outside.png': 400,
      'shot-folder.png%2F..%2F..%2Fshot-outside.png': 400,
      'shot-folder.png/shot-inner.png': 404,
      'shot-folder.png': 404,
      'shot-soft.png': 404,
      'shot-hard.png': 404,
      'other.png': 404,
    })) {
      assert.equal((await get(name)).status, status, name);
    }
  });

  it('takes no input for a tab that the agent holds', async () => {
    const page = await world.show(
      `<input autofocus><script>seen = 0; onkeydown = onmousedown = oninput = () => seen++</script>`,
    );
    const socket = await watchRaw();
    const inputs = [
      { do: 'key', type: 'keyDown', key: 'a', text: 'a' },
      { do: 'mouse', type: 'mousePressed', x: 5, y: 5, button: 'left' },
      { do: 'insert', text: 'a' },
      { do: 'compose', text: 'a', selectionStart: 0, selectionEnd: 0 },
      { do: 'go', url: world.page('') },
      ...['back', 'reload', 'dialog', 'close'].map((name) => ({ do: name })),
    ];

    for (const input of inputs) await socket.send(input);
    await socket.hear('refused', inputs.length);

    assert.deepEqual(new Set(await socket.heard('refused')), new Set(['The agent has this tab. Take over first.']));
    assert.equal(await world.mcp.evaluate('`${seen} ${location}`'), `0 ${page}`);
  });

  it('sends few pictures ahead of those that were drawn, and then the newest', async () => {
    await world.show('');
    const socket = await watchRaw();

    await world.mcp.evaluate(`async () => {
      for (let shade = 0; shade < 30; shade++) {
        document.body.style.background = 'rgb(0 0 ' + shade * 8 + ')';
        await new Promise(requestAnimationFrame);
      }
    }`);
    await socket.hear('picture', 3);
    await socket.send({ do: 'ping' });
    await socket.hear('pong');
    assert.equal((await socket.heard('picture')).length, 3);

    await socket.send({ do: 'drawn', serial: 1 });
    await socket.hear('picture', 4);
  });

  it('hangs up on a message that is too large or no JSON', async () => {
    const panel = await open(address);

    for (const [message, code] of [
      [{ do: 'insert', text: 'x'.repeat(1 << 20) }, 1009],
      ['{"do":', 1003],
    ]) {
      const socket = await dial(panel);
      await socket.send({ token });
      await socket.send(message);
      assert.equal((await socket.end())[0], code);
    }
  });

  it('does not collect the pieces of an endless first message', async () => {
    const { socket } = await requestFrom(url, SOCKET, { headers: UPGRADE });
    const piece = (opcode) => Buffer.concat([Buffer.from([opcode, 0x80 | 100, 0, 0, 0, 0]), Buffer.alloc(100, ' ')]);
    const heard = [];

    socket.on('data', (bytes) => heard.push(bytes)).on('error', () => {});
    socket.write(Buffer.concat([piece(1), ...Array(1000).fill(piece(0))]));
    await once(socket, 'close').catch(() => {});

    // Had it waited for the rest, it would have sent its 4001.
    assert.deepEqual(heard, []);
  });

  it('gives its token to a person, and not to what a model reads', async () => {
    const agent = new Agent({ api: null, browser: {}, dir: world.mcp.dir });
    const printed = async (...args) => assertStatus(await agent.try('status', ...args), 0).stdout;
    const report = await agent.run('status');

    assert.ok(world.mcp.stderr.includes(`the panel is at ${url}\n`));
    assert.ok((await printed('--panel')).includes(`the panel is at ${url}\n`));
    assert.match(await printed(), /the panel is open; 'cdp-agent status --panel'/);
    assert.equal(report.panel_address, address);
    assert.ok(!`${await printed()}${JSON.stringify(report)}`.includes(token));
  });

  it('is opened in a hub that has none by a client that wants one, where that client says', async () => {
    const first = await connect();
    await first.sessions();
    assert.equal(await panelUrlIn(first.dir), undefined);
    const port = await freePort();

    await connect({ dir: first.dir, flags: ['--panel-listen', `127.0.0.1:${port}`] });
    const opened = await panelUrlIn(first.dir);
    const third = await connect({ dir: first.dir, flags: ['--panel'] });

    assert.match(opened, new RegExp(`^http://127\\.0\\.0\\.1:${port}/#[0-9a-f]{48}$`));
    assert.notEqual(opened.split('#')[1], token);
    assert.match((await requestFrom(opened, '/')).headers['content-security-policy'], /frame-ancestors 'none'$/);
    await waitFor('the same address', () => third.stderr.includes(opened));
  });

  it('says what is wrong with its settings', async () => {
    const agent = new Agent({ api: null, browser: {} });
    const taken = await connect({ flags: ['--panel-listen', new URL(url).port] });

    await taken.refuse(/another --panel-listen.*in use/, 'browser_list_pages');
    assertRefusal(await agent.try('mcp', '--panel-listen', 'a.test:1'), 2, /--panel-listen must be/);
    assertRefusal(await agent.try('mcp', '--panel-origin', 'https://a.test/path'), 2, /--panel-origin must be/);
    assertRefusal(
      await agent.try('mcp', '--panel-origin', 'https://a.test; script-src *'),
      2,
      /--panel-origin must be/,
    );
  });
});
