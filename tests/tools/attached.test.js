import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { Chromium } from '../harness/chromium.js';
import { blockingOn, field, firstWords, useMcp, useSites } from '../harness/mcp.js';
import { times } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

// One second is promised. The rest is room for sanitizers and busy machines.
const FIRST_CALL_MS = 5000;

describe("the user's own browser", () => {
  const connect = useMcp();
  const world = useSites();
  let browser;

  // No other client is attached, since one could keep tabs alive or hold them up.
  before(async () => {
    browser = await Chromium.start({ attach: false });
  });
  after(() => browser.kill());

  const ask = async (route, method) => (await fetch(`${browser.url}/json/${route}`, { method })).json();
  const isOpen = async (url) => (await ask('list')).some((tab) => tab.url === url);

  async function openTab(url) {
    await ask(`new?${url}`, 'PUT');
    await waitFor('the tab', () => isOpen(url));
  }

  async function userTab(mcp, url) {
    const lines = (await mcp.call('browser_session', { action: 'user_tabs' })).split('\n');
    return lines.filter((line) => line.includes(url)).flatMap(firstWords)[0];
  }

  it('lends a tab to one conversation at a time, and has it back on release', async () => {
    const url = world.page('<h1>Inbox</h1>');
    await openTab(url);
    const mcp = await connect({ browser });
    const other = await connect({ browser, dir: mcp.dir });
    const tab = await userTab(mcp, url);

    const session = field(await mcp.call('browser_session', { action: 'attach', tab }), 'Session');
    await mcp.call('browser_wait', { text: 'Inbox' });
    assert.equal(await userTab(other, url), undefined);
    await other.refuse(/tab/, 'browser_session', { action: 'attach', tab });
    await mcp.call('browser_session', { action: 'release', session });

    await assertBecomes(() => userTab(other, url), tab);
  });

  it('lends the tab in front', async () => {
    const url = world.page('');
    await openTab(url);
    const mcp = await connect({ browser });

    await mcp.call('browser_session', { action: 'attach_current' });

    await assertBecomes(() => mcp.evaluate('location.href'), url);
  });

  it("keeps an idle session's tab, even after the hub has gone", async () => {
    const url = world.page('');
    const mcp = await connect({ browser, flags: ['--idle', '2'] });
    const session = await mcp.newSession();
    await mcp.visit(url);

    await waitFor('the release', async () => !(await mcp.sessions()).includes(session));

    await mcp.stop();
    assert.ok(await isOpen(url));
  });

  it('offers the tab that a released session had opened', async () => {
    const url = world.page('');
    const mcp = await connect({ browser });
    await mcp.visit(url);

    await mcp.call('browser_session', { action: 'release' });

    const tab = await userTab(mcp, url);
    assert.ok(tab, 'user_tabs leaves it out');
    await mcp.call('browser_session', { action: 'attach', tab });
    assert.equal(await mcp.evaluate('location.href'), url);
  });

  it("loses a closed session's tab, and no other", async () => {
    const [users, agents] = [world.page(''), world.page('')];
    await openTab(users);
    const mcp = await connect({ browser });
    await mcp.visit(agents);

    await mcp.call('browser_close');

    await assertBecomes(() => isOpen(agents), false);
    assert.ok(await isOpen(users));
  });

  it('answers the first call promptly beside 50 other tabs, one of them frozen', async () => {
    const { sites, page } = world;
    const never = sites.hold(sites.origin('frozen.test'));
    const loaded = times(49, () => sites.hold());
    for (const tab of loaded) {
      tab.release({});
      await ask(`new?${tab.url}`, 'PUT');
    }
    await openTab(sites.running(sites.origin('frozen.test'), blockingOn(never.url)));
    await Promise.all([never, ...loaded].map((tab) => tab.reached()));
    const mcp = await connect({ browser });

    const reply = await mcp.call('browser_navigate', { url: page('<title>Mine</title>') }, { timeout: FIRST_CALL_MS });

    assert.equal(field(reply, 'Title'), 'Mine');
  });
});
