import assert from 'node:assert/strict';
import { afterEach, describe, it } from 'node:test';
import { Agent } from '../harness/agent.js';
import { Chromium, LAUNCHING } from '../harness/chromium.js';
import { filesHolding } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { REVISIONS, useMcp, useSites } from '../harness/mcp.js';
import { Club, panelUrlIn, usePanels } from '../harness/panel.js';
import { assertRefusal } from '../harness/programs.js';
import { Resident } from '../harness/resident.js';
import { cookie, valuesOf } from '../harness/state.js';
import { assertBecomes } from '../harness/wait.js';

const [TYPED, COMPOSED, PASTED] = ['made-up-7Q', '芝麻开门', 'пароль'];
const PASSWORD = TYPED + COMPOSED + PASTED;
const TRACES = [TYPED, COMPOSED, PASTED].flatMap((part) => [part, encodeURIComponent(part)]);

describe('handing over in the panel', () => {
  const open = usePanels();
  const connect = useMcp();
  afterEach(() => Resident.stopAll());
  const service = useStack();
  const world = useSites();

  const wasRequested = (url) => world.sites.requests.some(({ host, path }) => url === `http://${host}${path}`);

  it('lets the user log in for the agent and for later tasks, and keeps no trace of the password', async () => {
    const club = new Club(world.sites, PASSWORD);
    const mcp = await connect({ api: service.api, flags: ['--panel'] });
    const url = await panelUrlIn(mcp.dir);
    const panel = await open(url);
    assert.equal(await mcp.visit(club.url), 'Sign in');
    await panel.showing('Sign in');

    await panel.takeOver();
    await club.enterField(() => panel.clickAt(200, 200));
    await panel.page.keyboard.type(TYPED);
    await panel.compose(['zhima', 'zhimakaimen'], COMPOSED);
    await panel.paste(PASTED);
    const replies = [];
    for (const [name, args] of Object.entries({
      browser_snapshot: {},
      browser_screenshot: {},
      browser_evaluate: { expression: 'document.forms[0].password.value' },
      browser_navigate: { url: club.url },
    })) {
      replies.push(await mcp.refuse(/user has taken over/, name, args));
    }
    await panel.page.keyboard.press('Enter');
    await panel.showing('Welcome');
    await panel.handBack();

    replies.push(await mcp.refuse(/browser_snapshot/, 'browser_evaluate', { expression: 'document.title' }));
    for (const name of ['browser_snapshot', 'browser_console', 'browser_network', 'browser_live_shot']) {
      replies.push(await mcp.call(name));
    }
    assert.equal(await mcp.visit(club.url), 'Welcome');
    assert.equal(await (await connect({ api: service.api })).visit(club.url), 'Welcome');
    await assertBecomes(() => panel.items('sites'), ['club.test 1 cookie · 1 key']);

    const shown = await panel.page.content();
    const written = JSON.stringify([replies, mcp.stderr, shown, await mcp.status(), await service.api.snapshot()]);
    assert.deepEqual(
      TRACES.filter((trace) => written.includes(trace)),
      [],
    );
    assert.deepEqual(
      [mcp.workspace, service.stack.dir].flatMap((dir) => filesHolding(dir, ...TRACES)),
      [],
    );
    assert.ok(!shown.includes(Club.MEMBERSHIP));
    assert.deepEqual(filesHolding(mcp.workspace, url.split('#')[1]), []);
    assert.ok(!replies.join().includes(url.split('#')[1]));
  });

  it('asks for consent on a card, for a client that cannot ask', async () => {
    const mcp = await connect({ consent: 'ask', flags: ['--panel'] });
    const panel = await open(await panelUrlIn(mcp.dir));
    const card = panel.page.getByRole('group', { name: 'Use the browser' });
    const url = world.page('<title>Let in</title>');

    const refused = mcp.refuse(/did not consent/, 'browser_navigate', { url });
    await card.getByRole('button', { name: 'Deny' }).click();
    await refused;
    await card.waitFor({ state: 'hidden' });
    assert.ok(!wasRequested(url));

    const visited = mcp.visit(url);
    await card.waitFor();
    assert.equal(await panel.page.title(), '(1) Browser panel');
    await card.getByRole('button', { name: 'Allow' }).press('Enter');
    assert.equal(await visited, 'Let in');
  });

  for (const [revision, options] of REVISIONS) {
    it(`takes the panel's answer when it comes before that of a client of ${revision}`, options, async () => {
      let decline;
      const answer = new Promise((resolve) => (decline = () => resolve({ action: 'decline' })));
      const mcp = await connect({ revision, consent: 'ask', flags: ['--panel'], onQuestion: () => answer });
      const panel = await open(await panelUrlIn(mcp.dir));

      const visited = mcp.visit(world.page('<title>Let in</title>'));
      await panel.button('Allow').click();
      await panel.showing('Let in');
      decline();

      assert.equal(await visited, 'Let in');
      assert.equal(await mcp.evaluate('document.title'), 'Let in');
    });
  }

  it('asks for approvals on cards that name the site and the fields or files, and no value', async () => {
    const mcp = await connect({ flags: ['--panel', '--submit', 'ask', '--download', 'ask'] });
    const panel = await open(await panelUrlIn(mcp.dir));
    const action = world.page('<title>Sent</title>', 'shop.test');
    const fields = '<input name="<b>note</b>" value="private words"><button>Send</button>';
    const link = '<a download="report.txt" href="data:,four">Save</a>';
    await mcp.visit(world.page(`<form method="post" action="${action}">${fields}</form>${link}`));

    /** Clicks as the agent, answers the card as the user, and gives the card's details and the call's reply. */
    async function answer(selector, heading, button) {
      const card = panel.page.getByRole('group', { name: heading });
      const reply = mcp.try('browser_click', { selector });
      await card.waitFor();
      const details = await card.getByRole('definition').allTextContents();
      assert.doesNotMatch(await card.textContent(), /private words/);
      await card.getByRole('button', { name: button }).click();
      await card.waitFor({ state: 'hidden' });
      return { details: details.slice(0, 2), isError: (await reply).isError };
    }

    const details = ['shop.test', '<b>note</b>'];
    assert.deepEqual(await answer('button', 'Send a form?', 'Deny'), { details, isError: true });
    assert.ok(!wasRequested(action));
    assert.equal((await answer('a', 'Save a download?', 'Allow')).details[1], 'report.txt');
    await assertBecomes(() => panel.items('downloads'), ['report.txt 4 bytes · completed']);
    assert.deepEqual(await answer('button', 'Send a form?', 'Allow'), { details, isError: false });
    await panel.showing('Sent');
  });

  it('shows the tabs of the browser of run, and finds a new run at the same place out of date', async () => {
    const club = new Club(world.sites, TYPED);
    const agent = new Agent({ api: service.api, browser: await Chromium.absent() });
    await service.api.commit({ cookies: [cookie('earlier', 'login', { domain: 'a.test', expires: -1 })] });
    const resident = await agent.reside('--launch', ...LAUNCHING, '--panel', '--json');
    const { panel_url: url } = JSON.parse(resident.output.stdout);
    const panel = await open(url);

    await panel.takeOver();
    await panel.page.getByRole('textbox', { name: 'Address' }).fill(club.url);
    await panel.page.keyboard.press('Enter');
    await panel.showing('Sign in');
    await club.enterField(() => panel.clickAt(200, 200));
    await panel.page.keyboard.type(`${TYPED}\n`);
    await panel.showing('Welcome');
    await panel.button('Close this tab').click();
    await panel.says('Nothing to watch yet');
    assert.ok(!JSON.stringify(await agent.run('export')).includes(url.split('#')[1]));
    const listen = ['--launch', ...LAUNCHING, '--panel-listen', new URL(url).port];
    const other = new Agent({ api: service.api, browser: await Chromium.absent() });
    assertRefusal(await other.try('run', ...listen, '--', 'echo', 'ran'), 1, /another --panel-listen/);
    await resident.stop();

    assert.deepEqual(valuesOf((await service.api.snapshot()).state.cookies), {
      earlier: 'login',
      member: Club.MEMBERSHIP,
    });
    await panel.says('The connection is lost');
    await other.reside(...listen);
    await panel.says('This address is wrong or out of date');
  });

  it('connects again after 1 s, and then after twice as long each time, up to 30 s', async () => {
    const mcp = await connect({ flags: ['--panel'] });
    const panel = await open('about:blank');
    const sockets = [];
    let isCut = false;
    await panel.page.clock.install({ time: 0 });
    await panel.page.clock.pauseAt(60_000);
    await panel.page.routeWebSocket(/socket$/, (socket) =>
      isCut ? socket.close() : sockets.push(socket) && socket.connectToServer(),
    );
    await panel.page.goto(await panelUrlIn(mcp.dir));
    await panel.says('Nothing to watch yet');

    isCut = true;
    await sockets[0].close();
    for (const seconds of [1, 2, 4, 8, 16, 30, 30]) {
      await panel.page.getByText(`Trying again in ${seconds} second`).waitFor();
      await panel.page.getByText('Disconnected').waitFor();
      await panel.page.clock.fastForward(seconds * 1000);
    }
    await panel.page.getByText('Disconnected').waitFor();
    isCut = false;
    await panel.button('Try now').click();

    await panel.says('Nothing to watch yet');
  });
});
