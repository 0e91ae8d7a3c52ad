import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { Chromium } from '../harness/chromium.js';
import { startOpenProxy, startTinyproxy } from '../harness/egress.js';
import { field, useMcp, useSites, useTools } from '../harness/mcp.js';
import { assertRefusal, output, program, run } from '../harness/programs.js';
import { freePort } from '../harness/server.js';

const HOSTS = ' .A.test, exact.test:8443,\r\n';
const LOOK_ALIKES = ['nota.test', 'a.test.b.test', 'a.test@b.test', 'sub.exact.test', 'localhost', '127.0.0.1'];
const REFUSED = /is refused: it is not on the allowlist/;

const hostsAsked = ({ requests }) => new Set(requests.map(({ host }) => host.split(':')[0]));

describe('an allowlist', () => {
  const world = useTools({ hosts: HOSTS });

  it('refuses an address before any browser starts', async () => {
    for (const tool of ['browser_navigate', 'browser_new_page']) await world.mcp.refuse(REFUSED, tool, { url: 'b.test' });
    assert.equal((await world.mcp.status()).browser_connected, false);
  });

  it('lets in its hosts and the subdomains of a dotted one, in any letter case and on any port', async () => {
    for (const host of ['a.test', 'x.y.A.TEST', 'exact.test']) {
      for (const scheme of ['http', 'https']) {
        const url = world.sites.serve(world.sites.origin(host, scheme), { html: '<title>In</title>' });
        assert.equal(await world.mcp.visit(url), 'In');
      }
    }
  });

  it('refuses look-alikes, whether the model or the page goes there, and leaves the page as it was', async () => {
    const { mcp, sites } = world;
    const home = await world.show('<input id="note">');
    await mcp.call('browser_fill', { selector: '#note', text: 'kept' });

    for (const host of [...LOOK_ALIKES, 'b.test\\@a.test']) {
      const url = sites.origin(host);
      const redirect = sites.serve(sites.origin(), { status: 302, headers: { Location: url } });
      await mcp.refuse(REFUSED, 'browser_navigate', { url });
      await mcp.refuse(REFUSED, 'browser_navigate', { url: redirect });
      await mcp.refuse(REFUSED, 'browser_evaluate', { expression: `location = ${JSON.stringify(url)}` });
    }
    assert.equal(await mcp.evaluate('location + " " + note.value'), `${home} kept`);
    for (const host of hostsAsked(sites)) assert.match(host, /(^|\.)a\.test$|^exact\.test$/);
  });

  it("refuses a link's target before the click, in a frame and at a point too", async () => {
    const { mcp, sites } = world;
    const link = `<a href="${sites.origin('b.test')}" onclick="top.postMessage(0, '*')" style="display: block"><b>Out</b></a>`;
    const framed = world.page(link.replace('Out', 'Framed'), 'exact.test');
    await world.show(`${link}<iframe src="${framed}"></iframe><script>onmessage = () => (document.title = 'clicked')</script>`);

    await mcp.refuse(REFUSED, 'browser_click', { selector: 'text=Out' });
    await mcp.refuse(REFUSED, 'browser_click', { selector: 'text=Framed' });
    await mcp.refuse(REFUSED, 'browser_click_at', { x: 15, y: 15 });
    await mcp.call('browser_mouse_move', { selector: 'text=Out' });
    assert.equal(await mcp.evaluate('`(${document.title})`'), '()');
  });

  it('holds in an isolated page, and does not fail a page for a frame that it refuses', async () => {
    const html = `<title>Whole</title><iframe src="${world.sites.origin('b.test')}"></iframe><img src="${world.sites.origin('b.test')}">`;
    assert.equal(field(await world.mcp.call('browser_new_page', { url: world.page(html), isolated: true }), 'Title'), 'Whole');
    assert.ok(!hostsAsked(world.sites).has('b.test'));
  });
});

describe('guards on addresses', () => {
  const connect = useMcp();
  const world = useSites();
  let browser, open, tinyproxy;

  before(async () => {
    browser = await Chromium.start();
    open = await startOpenProxy();
    tinyproxy = await startTinyproxy(HOSTS, open);
  });
  after(() => Promise.all([browser.kill(), open.stop(), tinyproxy.stop()]));

  it("refuse the browser's debugging address under each of its names, with no list too", async () => {
    const mcp = await connect({ browser });
    const victim = await browser.open(world.page(''));
    const { id } = (await (await fetch(`${browser.url}/json`)).json()).find(({ url }) => url === victim.url());
    await mcp.visit(world.page(''));

    for (const host of ['127.0.0.1', 'localhost', '[::1]', '2130706433', '0x7f.1']) {
      await mcp.refuse(/debugging address/, 'browser_navigate', { url: `http://${host}:${browser.port}/json` });
    }
    const redirect = world.sites.serve(world.sites.origin(), { status: 302, headers: { Location: `${browser.url}/json` } });
    await mcp.refuse(/debugging address/, 'browser_navigate', { url: redirect });
    await mcp.visit(world.page('', 'localhost'));
    await mcp.refuse(/Failed to fetch/, 'browser_evaluate', {
      expression: `fetch('${browser.url}/json/close/${id}', { mode: 'no-cors' })`,
    });
    assert.equal(victim.isClosed(), false);
  });

  it("refuse to attach under a list, and leave the user's tabs and other clients free", async () => {
    const flags = ['--conversation', 'shared'];
    const free = await connect({ browser, flags });
    const confined = await connect({ browser, flags, hosts: HOSTS, dir: free.dir });
    const outside = world.page('<title>Outside</title>', 'b.test');
    const session = await free.newSession();

    await confined.visit(world.page(''));
    await confined.refuse(/cannot be held to the allowlist/, 'browser_session', { action: 'attach_current' });
    await confined.refuse(/not found/, 'browser_snapshot', { session });
    assert.equal(await free.visit(outside), 'Outside');
    assert.equal(await browser.visit(outside), 'Outside');
  });

  it("tell Tinyproxy's 403 from a site's, on http and https", async () => {
    const { sites } = world;
    const mcp = await connect({ browser, flags: ['--proxy', tinyproxy.url] });

    for (const scheme of ['http', 'https']) {
      for (const host of ['a.test', 'x.a.test', 'exact.test']) {
        const url = sites.serve(sites.origin(host, scheme), { status: 403, html: 'Members only' });
        assert.equal(field(await mcp.call('browser_navigate', { url }), 'Status'), '403');
      }
      for (const host of [...LOOK_ALIKES, 'axtest']) {
        await mcp.refuse(/^The egress proxy refused http/, 'browser_navigate', { url: sites.origin(host, scheme) });
      }
    }
    await mcp.visit(world.page(`<a href="${sites.origin('b.test')}">Out</a>`));
    await mcp.refuse(/^The egress proxy refused .*status 403/, 'browser_click', { selector: 'a' });
  });

  it('send allowed traffic through the proxy, whose own refusals are still told', async () => {
    const mcp = await connect({ browser, hosts: 'via.a.test, b.test', flags: ['--proxy', tinyproxy.url] });

    for (const scheme of ['http', 'https']) {
      open.hosts.clear();
      const html = `<title>Through</title>${'long '.repeat(100_000)}`;
      assert.equal(await mcp.visit(world.sites.serve(world.sites.origin('via.a.test', scheme), { html })), 'Through');
      assert.deepEqual([...open.hosts], ['via.a.test']);
      await mcp.refuse(/^The egress proxy refused/, 'browser_navigate', { url: world.sites.origin('b.test', scheme) });
    }
  });

  it('never go around a proxy that is down', async () => {
    const flags = ['--proxy', `127.0.0.1:${await freePort()}`];
    for (const hosts of [undefined, 'down.test']) {
      const mcp = await connect({ browser, hosts, flags });
      await mcp.refuse(/^The egress proxy cannot be reached/, 'browser_navigate', { url: world.page('', 'down.test') });
    }
    assert.ok(!hostsAsked(world.sites).has('down.test'));
  });
});

describe('cdp-agent allowlist', () => {
  const call = (how, hosts, ...args) => how(program('cdp-agent'), args, { env: { BROWSER_ALLOWED_HOSTS: hosts } });

  it('shows the list, checks addresses and prints a filter', async () => {
    assert.equal(await call(output, HOSTS, 'allowlist'), 'a.test and its subdomains\nexact.test\n');
    assert.equal(await call(output, HOSTS, 'allowlist', '--tinyproxy'), '^a\\.test$\n^.*\\.a\\.test$\n^exact\\.test$\n');

    const { status, stdout } = await call(run, HOSTS, 'allowlist', 'https://x.a.test/path', 'nota.test');
    assert.deepEqual([status, stdout], [1, 'allowed https://x.a.test/path\nrefused nota.test\n']);
  });

  it('prints no filter that would refuse everything', async () => {
    assertRefusal(await call(run, '', 'allowlist', '--tinyproxy'), 2, /set BROWSER_ALLOWED_HOSTS/);
  });

  it('and mcp refuse a list with a slip in it', async () => {
    for (const command of ['allowlist', 'mcp']) {
      assertRefusal(await call(run, 'a.test,*.b.test', command), 2, /'\*\.b\.test'.*write \.a\.org/);
    }
  });
});
