import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { assertBecomes } from '../harness/wait.js';

const WRITE = "localStorage.token = '1'";

describe("a resident's checkpoint", () => {
  const world = useTasks();

  async function assertExportHas(agent, ...origins) {
    await agent.run('export');
    assert.deepEqual(await world.api.storage(), Object.fromEntries(origins.map((origin) => [origin, { token: '1' }])));
  }

  it('has both sites of a sign-in whose second site writes storage and redirects at once', async () => {
    const { sites } = world;
    const [app, provider] = ['a.test', 'b.test'].map((host) => sites.origin(host));
    const callback = sites.running(app, WRITE);
    const hop = sites.running(provider, `${WRITE}; location.replace('${callback}')`);
    const { agent, browser } = await world.liveTask();
    const page = await browser.open(sites.serve(app, { html: `<a href="${hop}">Sign in</a>` }));

    await page.click('a');
    await page.waitForURL(callback);

    await assertExportHas(agent, app, provider);
  });

  it('has what a popup wrote just before it closed itself', async () => {
    const { sites } = world;
    const provider = sites.origin('b.test');
    const { agent, browser } = await world.liveTask();
    const page = await browser.open(sites.origin());

    await page.evaluate((url) => void (window.popup = window.open(url)), sites.running(provider, `${WRITE}; close()`));
    await page.waitForFunction(() => window.popup.closed);

    await assertExportHas(agent, provider);
  });

  it('has what a short-lived same-site frame wrote, and nothing of a cross-site one', async () => {
    const { sites } = world;
    const [sameSite, crossSite] = ['login.a.test', 'b.test'].map((host) => sites.origin(host));
    const html = [sameSite, crossSite].map(
      (origin) => `<iframe src="${sites.running(origin, WRITE)}" onload="this.remove()"></iframe>`,
    );
    const { agent, browser } = await world.liveTask();

    const page = await browser.open(sites.serve(sites.origin(), { html: html.join('') }));
    await page.waitForFunction(() => !document.querySelector('iframe'));

    await assertExportHas(agent, sameSite);
  });

  it('has what a page wrote as it was left', async () => {
    const { sites } = world;
    const { agent, browser } = await world.liveTask();
    const page = await agent.toolCall(() =>
      browser.open(sites.running(sites.origin(), `onpagehide = () => { ${WRITE} }`)),
    );

    await page.goto(sites.origin('b.test'));

    await assertBecomes(() => world.api.storage(), { [sites.origin()]: { token: '1' } });
  });

  it('has what an open page writes long after it loaded, with nothing calling export', async () => {
    const origin = world.sites.origin();
    const { agent, browser } = await world.liveTask();
    const page = await agent.toolCall(() => browser.open(origin));

    await page.evaluate(WRITE);
    await assertBecomes(() => world.api.storage(), { [origin]: { token: '1' } });

    await page.evaluate("document.cookie = 'sid=1'");
    await assertBecomes(() => world.api.cookies(), { sid: '1' });
  });

  it('has the storage of a tab that shows an alert', async () => {
    const origin = world.sites.origin();
    const { agent, browser } = await world.liveTask();
    const page = await browser.open(origin);

    const [dialog] = await Promise.all([
      page.waitForEvent('dialog'),
      page.evaluate(`${WRITE}; void setTimeout(alert)`),
    ]);

    await assertExportHas(agent, origin).finally(() => dialog.dismiss());
  });

  it('has what a page that a service worker serves wrote before it was closed', async () => {
    const origin = world.sites.origin('localhost');
    const { agent, browser } = await world.liveTask();
    await agent.toolCall(() => world.sites.installWorker(browser, origin, `<script>${WRITE}</script>`));

    await browser.visit(origin);

    await assertExportHas(agent, origin);
  });

  it('has the storage of a frozen tab, and holds up no other tab', async () => {
    const [frozen, other] = ['a.test', 'b.test'].map((host) => world.sites.origin(host));
    const { agent, browser } = await world.liveTask();
    const page = await browser.open(frozen);

    await page.evaluate(`${WRITE}; void setTimeout(() => { for (;;); })`);
    await browser.visit(world.sites.running(other, WRITE));

    await assertExportHas(agent, frozen, other).finally(() => browser.kill());
  });
});
