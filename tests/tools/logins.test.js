import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { allEnded, useMcp } from '../harness/mcp.js';
import { isAlive } from '../harness/programs.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

describe('logins in the tools', () => {
  const connect = useMcp();
  const world = useTasks();

  const account = (mcp, args) => mcp.visit(world.bank.accountUrl, args);
  const stored = () => waitFor('the login to be stored', () => world.bank.isStoredIn(world.api));

  /** A client for a user who has a stored login. */
  async function signedIn(settings) {
    await world.api.commit(world.bank.newLogin());
    return connect({ api: world.api, ...settings });
  }

  it('pass from one session to the next, back again, to the store and to another browser', async () => {
    const { api, bank } = world;
    const mcp = await connect({ api });
    const session = await mcp.newSession();
    await mcp.visit(bank.signInUrl);

    await mcp.newSession();
    assert.equal(await account(mcp), 'signed in');
    assert.equal(await account(mcp, { session }), 'signed in');
    await stored();

    assert.equal(await account(await connect({ api })), 'signed in');
  });

  it('are said to be unsaved while the service is out of reach, and a new client that reaches it sends them', async () => {
    const { api, bank, proxy } = world;
    const cutOff = await connect({ api: api.with({ url: proxy.url }) });
    assert.doesNotMatch(await cutOff.call('browser_navigate', { url: bank.accountUrl }), /Not saved/);
    proxy.block();

    assert.match(await cutOff.call('browser_navigate', { url: bank.signInUrl }), /^Not saved: .*service/m);
    const hub = await cutOff.close();
    const next = await connect({ api, workspace: cutOff.workspace });

    assert.equal(await account(next), 'signed in');
    await stored();
    await allEnded([hub]);
  });

  it('reach a session that is already open, and leave it at a sign-out elsewhere', async () => {
    const { api, bank, sites } = world;
    const [here, elsewhere] = [await connect({ api }), await connect({ api })];
    const probe = sites.running(bank.origin, 'document.title = localStorage.refresh ?? "none"');
    assert.equal(await account(here), 'signed out');

    await elsewhere.visit(bank.signInUrl);
    await assertBecomes(() => here.visit(probe), bank.token);
    await elsewhere.visit(bank.signOutUrl);

    await assertBecomes(() => here.visit(probe), 'none');
    assert.equal(await account(here), 'signed out');
  });

  it("are in a session's new page, but neither enter nor leave an isolated one", async () => {
    const { api, bank, sites } = world;
    const mcp = await signedIn();
    await mcp.call('browser_new_page', { url: bank.accountUrl });
    assert.equal(await mcp.evaluate('document.title'), 'signed in');

    await mcp.call('browser_new_page', { url: bank.accountUrl, isolated: true });
    assert.equal(await mcp.evaluate('document.title'), 'signed out');
    assert.deepEqual((await mcp.call('browser_list_pages')).match(/^\d(?=.*\(isolated\))/gm), ['1']);
    await mcp.visit(sites.running(sites.origin(), 'document.cookie = "guest=1"; localStorage.guest = 1'));
    await mcp.stop();

    assert.deepEqual(await api.cookies(), { refresh: bank.token });
    assert.deepEqual(await api.storage(), { [bank.origin]: { refresh: bank.token } });
  });

  it('outlast the session that made them', async () => {
    const mcp = await connect({ api: world.api });
    await mcp.visit(world.bank.signInUrl);

    await mcp.call('browser_close');

    assert.equal(await account(mcp), 'signed in');
  });

  it('need consent by default', async () => {
    const mcp = await signedIn({ consent: null });

    await mcp.refuse(/--consent allow/, 'browser_navigate', { url: world.bank.accountUrl });

    assert.deepEqual(world.sites.requests, []);
  });

  it("are refused to another user's client in the same work folder", async () => {
    const mcp = await signedIn();
    await mcp.pages();

    const stranger = await connect({ api: world.stack.newUser(), dir: mcp.dir });

    await stranger.refuse(/user/, 'browser_navigate', { url: world.bank.accountUrl });
    assert.deepEqual(world.sites.requests, []);
  });

  it('come from a staged work folder with no service, and go back through commit', async () => {
    const { api, bank } = world;
    const agent = await world.newAgent();
    await api.commit(bank.newLogin());
    await agent.run('stage');
    const mcp = await connect({ dir: agent.dir });

    assert.equal(await account(mcp), 'signed in');
    await mcp.stop();
    await agent.run('commit');

    assert.ok(await bank.isStoredIn(api));
  });

  it('come from a `run` in the same work folder, which serves as the hub and stays', async () => {
    const { agent, browser, resident } = await world.liveTask(world.bank.newLogin());
    const mcp = await connect({ api: agent.api, browser, dir: agent.dir });

    assert.equal(await account(mcp), 'signed in');
    assert.equal(await mcp.close(), resident.pid);

    await stored();
    assert.ok(isAlive(resident.pid));
  });

  it('are back at the next call after the browser is killed in the middle of one', async () => {
    const mcp = await signedIn();
    const never = world.sites.hold();
    assert.equal(await account(mcp), 'signed in');
    await stored();
    const refused = mcp.refuse(/browser/i, 'browser_navigate', { url: never.url });
    await never.reached();

    process.kill((await mcp.status()).browser_pid, 'SIGKILL');

    await refused;
    assert.equal(await account(mcp), 'signed in');
  });

  it('are back after an attached browser restarts', async () => {
    const { browser } = await world.newTask();
    const mcp = await signedIn({ browser });
    assert.equal(await account(mcp), 'signed in');
    await stored();

    await browser.restart();

    assert.equal(await account(mcp), 'signed in');
  });

  it('are stored when `mcp` is killed, which leaves no browser and no profile', async () => {
    const { api, bank } = world;
    const mcp = await connect({ api });
    await mcp.visit(bank.signInUrl);
    const { pid, browser_pid: browser } = await mcp.status();
    assert.ok(isAlive(browser) && mcp.temporaryFiles.length > 0);

    process.kill(mcp.pid, 'SIGKILL');

    await allEnded([pid, browser]);
    await assertBecomes(() => mcp.temporaryFiles, []);
    assert.ok(await bank.isStoredIn(api));
  });

  it('are back after the hub is killed, which leaves no browser and no profile either', async () => {
    const mcp = await signedIn();
    assert.equal(await account(mcp), 'signed in');
    await stored();
    const { pid, browser_pid: browser } = await mcp.status();

    process.kill(pid, 'SIGKILL');

    await allEnded([pid, browser]);
    await assertBecomes(() => mcp.temporaryFiles, []);
    assert.equal(await account(mcp), 'signed in');
  });
});
