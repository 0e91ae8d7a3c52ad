import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it } from 'node:test';
import { fileURLToPath } from 'node:url';
// The release that comes with Playwright MCP, which encodes records as the agent does. playwright-core's is older.
import { chromium as newerPlaywright } from 'playwright';
import { withAgentBrowser } from '../harness/agent-browser.js';
import { titleAt } from '../harness/chromium.js';
import { readText, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { output } from '../harness/programs.js';

const COOKIE_JAR = fileURLToPath(new URL('../harness/cookie-jar.py', import.meta.url));

// Each fetches an address with a cookies.txt, which it then saves, and gives the reply.
const CLIENTS = {
  curl: {
    host: 'www.shop.test',
    domain: '; Domain=shop.test',
    fetch: (file, url) => output('curl', ['-qsSf', '--connect-to', '::127.0.0.1:', '-b', file, '-c', file, url]),
  },
  Python: { host: '127.0.0.1', domain: '', fetch: (file, url) => output('python3', [COOKIE_JAR, file, url]) },
};

/** In a page: puts a record that is not plain JSON into a database, or with no argument reads it. */
async function useDatabase(token) {
  const done = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
  const opening = indexedDB.open('auth', 3);
  opening.onupgradeneeded = () => opening.result.createObjectStore('users');
  const database = await done(opening);
  const users = database.transaction('users', 'readwrite').objectStore('users');
  if (token) await done(users.put({ token, since: new Date(5) }, new Date(7)));
  const user = await done(users.get(new Date(7)));
  database.close();
  return [user?.token, user?.since.getTime()];
}

describe("other tools' login files", () => {
  const world = useTasks();
  const newFile = () => path.join(scratchDir(), 'logins');

  async function dump(agent, format) {
    const file = newFile();
    assert.deepEqual((await agent.run('dump', '--format', format, '-o', file)).skipped, []);
    return file;
  }

  /** Imports a file, and gives a task whose browser has what was stored. */
  async function importAndBegin(file, format) {
    const report = await (await world.newAgent()).run('import', file);
    assert.deepEqual([report.format, report.outcome, report.skipped], [format, 'committed', []]);
    const task = await world.begunTask();
    assert.deepEqual(task.injected.skipped, []);
    return task;
  }

  for (const [name, { host, domain, fetch }] of Object.entries(CLIENTS)) {
    it(`carry a login from ${name} to a browser, and back`, async () => {
      const { sites } = world;
      const origin = sites.origin(host);
      // Python saves the attribute only in this spelling.
      const lines = [`sid=s-1; HTTPOnly; Path=/${domain}`, 'keep=k 1; Max-Age=3600; Path=/', 'empty=; Path=/'];
      const accountUrl = sites.serve(origin, ({ headers }) => {
        const sent = (headers.cookie ?? '').split('; ').sort().join('; ');
        return { body: `<title>${sent === 'empty=; keep=k 1; sid=s-1' ? 'signed in' : sent}</title>` };
      });
      const file = newFile();

      await fetch(file, sites.settingCookies(origin, ...lines));
      const { agent, browser } = await importAndBegin(file, 'netscape');

      assert.equal(await browser.visit(accountUrl), 'signed in');
      const sid = (await browser.cookieJar()).find((cookie) => cookie.name === 'sid');
      assert.deepEqual([sid.session, sid.httpOnly], [true, true]);
      assert.match(await fetch(await dump(agent, 'netscape'), accountUrl), /signed in/);
    });
  }

  it('carry a login from Playwright to a browser, and back', async () => {
    const { bank } = world;
    const context = await (await world.newTask()).browser.newContext();
    const chip = { name: 'chip', value: 'c', domain: 'widget.test', path: '/', secure: true, sameSite: 'None' };
    const file = newFile();
    await (await context.newPage()).goto(bank.signInUrl);
    await context.addCookies([{ ...chip, partitionKey: 'https://shop.test' }]);
    await context.storageState({ path: file });

    const { agent, browser } = await importAndBegin(file, 'playwright');
    assert.deepEqual((await browser.cookieJar()).find(({ name }) => name === 'chip').partitionKey, {
      topLevelSite: 'https://shop.test',
      hasCrossSiteAncestor: true,
    });
    assert.equal(await bank.use(browser), 'signed in');
    await agent.finish();

    const next = await browser.newContext();
    await next.setStorageState(await dump(agent, 'playwright'));
    assert.equal(await titleAt(await next.newPage(), bank.accountUrl), 'signed in');
    assert.equal((await next.cookies()).find(({ name }) => name === 'chip').partitionKey, 'https://shop.test');
  });

  it("carry Playwright's IndexedDB to a browser and back, beside sessionStorage that it does not know", async () => {
    const { agent, browser } = await world.newTask();
    const origin = world.sites.origin();
    const [first, second] = [await browser.newContext(), await browser.newContext()];
    const inPage = async (context, token) => {
      const page = await context.newPage();
      await page.goto(origin);
      return page.evaluate(useDatabase, token);
    };
    const file = newFile();
    await inPage(first, 't-1');
    await first.storageState({ path: file, indexedDB: true });
    assert.match(readText(file), /keyEncoded[^]*valueEncoded/);
    await world.api.commit({ session_storage: { [origin]: { step: '2' } } });

    assert.equal((await agent.run('import', file)).databases, 1);
    await second.setStorageState(await dump(agent, 'playwright'));
    assert.deepEqual(await inPage(second), ['t-1', 5]);

    await agent.begin();
    assert.deepEqual(await inPage(browser.context), ['t-1', 5]);
    await inPage(browser.context, 't-2');
    await agent.finish();

    const newer = await newerPlaywright.connectOverCDP(browser.url);
    const third = await newer.newContext({ storageState: await dump(agent, 'playwright') });
    assert.deepEqual(await inPage(third).finally(() => newer.close()), ['t-2', 5]);
  });

  it('carry a login from agent-browser to a browser, and back', async () => {
    const { api, bank } = world;
    const { browser: own } = await world.newTask();
    const file = newFile();
    await withAgentBrowser(own, async (command) => {
      await command('open', bank.signInUrl);
      await command('eval', 'sessionStorage.step = "two"');
      await command('state', 'save', file);
      await command('eval', 'sessionStorage.clear()');
    });
    await bank.signOut(own);

    const { agent, browser } = await importAndBegin(file, 'playwright');
    assert.deepEqual((await api.snapshot()).state.session_storage, { [bank.origin]: { step: 'two' } });
    assert.equal(await bank.use(browser), 'signed in');
    await agent.finish();

    await withAgentBrowser(own, async (command) => {
      await command('state', 'load', await dump(agent, 'playwright'));
      await command('open', bank.accountUrl);
      assert.equal(await command('get', 'title'), 'signed in');
      assert.equal(await command('eval', 'sessionStorage.step'), '"two"');
    });
  });

  it('are mended into cookies that Chromium keeps, and dumped as CDP takes them', async () => {
    const { agent, browser } = await world.newTask();
    const cookies = [
      { name: '__Host-a', domain: '.a.test' },
      { name: '__Http-b' },
      { name: 'c', sameSite: 'no_restriction', expirationDate: Date.now() + 3_600_000 },
      { name: 'd', partitionKey: 'https://b.test', sourceScheme: 'NonSecure' },
      { name: 'e', value: ' v ', domain: '::1' },
    ].map((fields) => ({ value: 'v', domain: 'a.test', ...fields }));
    const all = Object.fromEntries(cookies.map(({ name }) => [name, 'v']));

    await agent.with({ input: JSON.stringify(cookies) }).run('import', '-');
    await agent.begin();
    assert.deepEqual(await browser.cookies(), all);

    await browser.reset();
    await browser.setCookies(...JSON.parse(readText(await dump(agent, 'cookies'))));
    assert.deepEqual(await browser.cookies(), all);
  });
});
