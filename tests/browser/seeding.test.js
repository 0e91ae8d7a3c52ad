import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { titleAt } from '../harness/chromium.js';
import { useTasks } from '../harness/fixtures.js';
import { cookie } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

const SHOW_TOKEN = "document.title = localStorage.token ?? 'none'";

describe("a resident's seeding of storage", () => {
  const world = useTasks();
  const stored = (items = { token: 'stored' }) => ({ local_storage: { [world.sites.origin()]: items } });
  const showingToken = () => world.sites.running(world.sites.origin(), SHOW_TOKEN);

  // Each goes from another page to `url`, and gives the page or frame that shows it.
  const ARRIVALS = {
    'a redirect': (browser, url) =>
      browser.open(world.sites.serve(world.sites.origin('b.test'), { status: 302, headers: { Location: url } })),
    'a same-site frame': async (browser, url) =>
      (
        await browser.open(
          world.sites.serve(world.sites.origin('www.a.test'), { html: `<iframe src="${url}"></iframe>` }),
        )
      ).frames()[1],
    'a popup with no opener': async (browser, url) => {
      const page = await browser.open(world.sites.origin('b.test'));
      const [popup] = await Promise.all([
        browser.context.waitForEvent('page'),
        page.evaluate((address) => window.open(address, '_blank', 'noopener'), url),
      ]);
      await popup.waitForURL(url);
      return popup;
    },
  };

  for (const [way, arrive] of Object.entries(ARRIVALS)) {
    it(`comes before the first script of a page reached by ${way}`, async () => {
      const { browser } = await world.liveTask(stored());

      assert.equal(await (await arrive(browser, showingToken())).title(), 'stored');
    });
  }

  it('is complete before the first script, with 4 MB', async () => {
    const { browser } = await world.liveTask(stored({ a: 'x'.repeat(4_000_000), token: 'stored' }));
    const url = world.sites.running(
      world.sites.origin(),
      'document.title = localStorage.a.length + localStorage.token',
    );

    assert.equal(await browser.visit(url), '4000000stored');
  });

  it("works beside the client's own routes, which see only its own requests", async () => {
    const { browser } = await world.liveTask(stored());
    const [url, routed] = [showingToken(), []];
    await browser.context.route('**', (route) => {
      routed.push(route.request().url());
      return route.continue();
    });

    assert.equal(await browser.visit(url).finally(() => browser.context.unrouteAll()), 'stored');

    assert.deepEqual(routed, [url]);
    assert.equal(world.sites.requests.length, 1);
  });

  it('leaves alone the origins that are not visited, in the browser and in the store', async () => {
    const { api, sites } = world;
    const { agent, browser, resident } = await world.liveTask({
      local_storage: sites.storageOfMany(200, { token: 'stored' }),
    });
    const before = await api.snapshot();

    assert.deepEqual(await agent.toolCall(() => browser.storage(sites.origin('site7.test'))), { token: 'stored' });
    await resident.stop();

    assert.deepEqual(await api.snapshot(), before);
    assert.deepEqual(await browser.storage(sites.origin('site8.test')), {});
  });

  it('happens once, so that a reload does not undo a logout', async () => {
    const { agent, browser } = await world.liveTask(stored());
    const page = await browser.open(showingToken());

    await page.evaluate(() => localStorage.clear());
    await page.reload();

    assert.equal(await page.title(), 'none');
    await agent.run('export');
    assert.deepEqual(await world.api.storage(), {});
  });

  it('reaches an origin whose tab was open before the resident started', async () => {
    const { agent, browser } = await world.newTask();
    await world.api.commit(stored());
    const page = await browser.open(world.sites.origin());

    await agent.reside();

    assert.equal(await page.evaluate(() => localStorage.token), 'stored');
  });

  it('comes before the first script of a page that a service worker serves', async () => {
    const origin = world.sites.origin('localhost');
    const { agent, browser } = await world.newTask();
    await world.sites.installWorker(browser, origin, `<script>${SHOW_TOKEN}</script>`);
    await world.api.commit({ local_storage: { [origin]: { token: 'stored' } } });

    await agent.reside();

    assert.equal(await browser.visit(origin), 'stored');
  });

  it('uses the newest value of an origin that changed before its first visit', async () => {
    const { agent, browser } = await world.liveTask(stored());
    await world.api.commit(stored({ token: 'newer' }));

    assert.equal(await agent.toolCall(() => browser.visit(showingToken())), 'newer');
  });

  it('does not wait behind a request to the service', async () => {
    const { proxy } = world;
    const { browser } = await world.liveTask(stored());
    proxy.holdReplies();
    await browser.setCookies(cookie('sid', '1'));
    await browser.open(world.sites.origin('b.test'));
    await waitFor('a commit', () => proxy.held);

    assert.equal(await browser.visit(showingToken()), 'stored');

    assert.equal(proxy.commits.length, 1);
  });

  describe('in a context that Playwright creates', () => {
    it('signs its first page in, and takes its rotation to the store and to the other context', async () => {
      const { api, bank } = world;
      const { agent, browser } = await world.liveTask(bank.newLogin());
      const page = await (await browser.newContext()).newPage();

      assert.equal(await titleAt(page, bank.accountUrl), 'signed in');
      await agent.run('export');

      assert.ok(await bank.isStoredIn(api));
      assert.equal(await agent.toolCall(() => bank.use(browser)), 'signed in');
      assert.equal(await agent.toolCall(() => titleAt(page, bank.accountUrl)), 'signed in');
    });

    it('keeps its login when the context is closed', async () => {
      const { api, bank } = world;
      const { agent, browser } = await world.liveTask();
      const context = await browser.newContext();
      await (await context.newPage()).goto(bank.signInUrl);
      await assertBecomes(() => bank.isStoredIn(api), true);

      await agent.toolCall(() => context.close());

      assert.ok(await bank.isStoredIn(api));
      assert.equal(await bank.use(browser), 'signed in');
    });
  });
});
