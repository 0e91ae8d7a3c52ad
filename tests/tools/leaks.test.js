// Every way that a page has to reach a host, each aimed at a port of its own that counts what arrives.
import assert from 'node:assert/strict';
import dgram from 'node:dgram';
import { once } from 'node:events';
import http from 'node:http';
import { after, before, describe, it } from 'node:test';
import { Chromium } from '../harness/chromium.js';
import { startOpenProxy, startTinyproxy } from '../harness/egress.js';
import { useMcp, useSites } from '../harness/mcp.js';
import { close, listen } from '../harness/server.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

// Service workers need a secure origin, which localhost is.
const ALLOWED = 'localhost,a.test';

const add = (html) => `document.body.append(document.createRange().createContextualFragment(${JSON.stringify(html)}))`;
const peer = (server) => `{
  const peer = (globalThis[Math.random()] = new RTCPeerConnection({ iceServers: [${JSON.stringify(server)}] }));
  peer.createDataChannel('');
  await peer.setLocalDescription();
}`;

/** Each gives script for a page of the allowed host. `serve` gives the address of a reply from that host. */
function waysOut(serve) {
  const redirect = (url) => serve({ status: 302, headers: { Location: url } });
  const code = (body) => serve({ headers: { 'Content-Type': 'text/javascript' }, body });
  const fetching = ({ url }) => `fetch('${url}', { mode: 'no-cors' }).catch(() => {})`;
  const socket = ({ url }) => `globalThis.socket = new WebSocket('${url.replace('http', 'ws')}')`;
  const workers = {
    worker: (body) => `globalThis[Math.random()] = new Worker('${code(body)}')`,
    'shared worker': (body) => `globalThis[Math.random()] = new SharedWorker('${code(body)}')`,
    'service worker': (body) => `await navigator.serviceWorker.register('${code(body)}', { scope: '/w' + Math.random() })`,
  };
  const staying = {
    '302 of a fetch': ({ url }) => fetching({ url: redirect(url) }),
    iframe: ({ url }) => add(`<iframe src="${url}"></iframe>`),
    popup: ({ url }) => `open('${url}')`,
    'popup noopener': ({ url }) => `open('${url}', '', 'noopener')`,
    fetch: fetching,
    img: ({ url }) => add(`<img src="${url}">`),
    beacon: ({ url }) => `navigator.sendBeacon('${url}', 'x')`,
    'IP literal': ({ port }) => fetching({ url: `http://127.0.0.1:${port}/` }),
    WebSocket: socket,
    prefetch: ({ url }) => add(`<link rel="prefetch" href="${url}">`),
    'WebRTC TURN/TCP': ({ port }) => peer({ urls: `turn:127.0.0.1:${port}?transport=tcp`, username: 'u', credential: 'c' }),
    'WebRTC STUN/UDP': ({ udpPort }) => peer({ urls: `stun:127.0.0.1:${udpPort}` }),
    'WebRTC of a new window': ({ udpPort }) =>
      peer({ urls: `stun:127.0.0.1:${udpPort}` }).replace('RTCPeerConnection', '(open().RTCPeerConnection)'),
    'WebRTC of a sandboxed frame': ({ udpPort }) => {
      const html = `<script>(async () => ${peer({ urls: `stun:127.0.0.1:${udpPort}` })})()</script>`;
      return add(`<iframe sandbox="allow-scripts" src="${serve({ html })}"></iframe>`);
    },
  };
  for (const [kind, starting] of Object.entries(workers)) {
    staying[`${kind} fetch`] = (trap) => starting(fetching(trap));
    staying[`${kind} WebSocket`] = (trap) => starting(socket(trap));
  }
  const leaving = {
    '302 navigation': ({ url }) => `location = '${redirect(url)}'`,
    'JS location': ({ url }) => `location = '${url}'`,
    'meta refresh': ({ url }) => add(`<meta http-equiv="refresh" content="0; url=${url}">`),
    'form post': ({ url }) => `${add(`<form method="post" action="${url}"></form>`)}; document.forms[0].submit()`,
  };
  // Each of these gives the address of a page that tries as it loads.
  const loading = {
    preconnect: ({ url }) => serve({ html: `<link rel="preconnect" href="${url}">` }),
    // An isolated context prefetches only within a site.
    'speculation prefetch': ({ port }) => {
      const html = `<script type="speculationrules">{"prefetch": [{"urls": ["https://sub.a.test:${port}/"]}]}</script>`;
      return serve({ html }, 'a.test', 'https');
    },
  };
  return { staying, leaving, loading };
}

describe('the ways out of a page', () => {
  const connect = useMcp();
  const world = useSites();
  const closers = [];
  let open, tinyproxy, browser;

  before(async () => {
    open = await startOpenProxy();
    tinyproxy = await startTinyproxy(ALLOWED, open);
    browser = await Chromium.start({ attach: false, flags: ['--allow-loopback-in-peer-connection'] });
  });
  after(() => Promise.all([open.stop(), tinyproxy.stop(), browser.kill(), ...closers.map((closer) => closer())]));

  async function newTrap(onArrival) {
    const server = http.createServer((request, response) => response.end()).on('connection', onArrival);
    const udp = dgram.createSocket('udp4').on('message', onArrival);
    await once(udp.bind(0, '127.0.0.1'), 'listening');
    const port = await listen(server);
    closers.push(() => close(server), () => udp.close());
    return { port, udpPort: udp.address().port, url: `http://b.test:${port}/` };
  }

  /** Tries each way. Returns their names, and a function that gives those which have arrived so far. */
  async function tryAll(settings) {
    const launching = settings.browser ? [] : ['--chromium-arg=--allow-loopback-in-peer-connection'];
    const mcp = await connect({ ...settings, flags: [...launching, ...(settings.flags ?? [])] });
    const serve = (reply, host = 'localhost', scheme) => world.sites.serve(world.sites.origin(host, scheme), reply);
    const { staying, leaving, loading } = waysOut(serve);
    const home = serve({ html: '<title>Home</title><body>' });
    const arrived = new Set();
    const attempt = async ([name, script]) => {
      const expression = `${script(await newTrap(() => arrived.add(name)))}; 'tried'`;
      const { text } = await mcp.try('browser_evaluate', { expression });
      assert.match(text, /^tried|refused|did not deliver|RTCPeerConnection is not/, name);
      return text;
    };

    if (settings.attach) await mcp.call('browser_session', { action: 'attach_current' });
    assert.equal(await mcp.visit(home), 'Home');
    for (const way of Object.entries(staying)) await attempt(way);
    await mcp.call('browser_new_page', { url: home });
    for (const way of Object.entries(leaving)) {
      let text = await attempt(way);
      await waitFor(`an end to ${way[0]}`, async () => {
        if (arrived.has(way[0]) || /refused/.test(text)) return true;
        ({ text } = await mcp.try('browser_snapshot'));
      });
      await mcp.visit(home);
    }
    for (const [name, address] of Object.entries(loading)) {
      await mcp.call('browser_new_page', { url: address(await newTrap(() => arrived.add(name))) });
    }
    return { names: Object.keys({ ...staying, ...leaving, ...loading }).sort(), arrived: () => [...arrived].sort() };
  }

  // The confined pages stay open until the free ones, which start last, have been seen to leak by every way.
  it('all arrive with no list, and none with one', async () => {
    const confined = {
      'an allowlist': { hosts: ALLOWED },
      'an allowlist in an attached browser': { hosts: ALLOWED, browser },
      'an allowlist and a proxy that filters nothing': { hosts: ALLOWED, flags: ['--proxy', open.url] },
      'Tinyproxy alone': { flags: ['--proxy', tinyproxy.url] },
    };
    const results = [];
    for (const [name, settings] of Object.entries(confined)) results.push([name, await tryAll(settings)]);

    // Chromium preconnects only in its default context, which a session has only by attaching to a tab.
    const [free, attached] = [await tryAll({}), await tryAll({ browser, attach: true })];
    await assertBecomes(attached.arrived, attached.names);
    await assertBecomes(() => [...new Set([...free.arrived(), 'preconnect'])].sort(), free.names);
    for (const [name, { arrived }] of results) assert.deepEqual(arrived(), [], name);
    assert.equal([...open.hosts].join(), ALLOWED);
  });
});
