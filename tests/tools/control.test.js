// The policy, the holder and bot checks.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { Agent } from '../harness/agent.js';
import { useTasks } from '../harness/fixtures.js';
import { useMcp, useSites, useTools } from '../harness/mcp.js';
import { assertRefusal, program, run } from '../harness/programs.js';

const TAKEN_OVER = /The user has taken over/;

describe('--deny', () => {
  const connect = useMcp();
  const world = useSites();

  it('refuses the tools that it names, even with consent, and only to its own client', async () => {
    const onQuestion = () => ({ action: 'accept', content: {} });
    const mcp = await connect({ consent: 'ask', onQuestion, flags: ['--deny', 'browser_evaluate', '--deny', 'Browser_Fill, browser_upload'] });
    const none = await connect({ dir: mcp.dir, flags: ['--deny', 'all'] });
    const owner = await connect({ dir: mcp.dir });

    await mcp.visit(world.page('<title>Plain</title>'));
    await mcp.refuse(/denied here by policy/, 'browser_evaluate', { expression: 'document.title = "changed"' });
    await mcp.refuse(/denied here by policy/, 'browser_fill', { selector: 'input', text: '' });
    assert.match(await mcp.call('browser_snapshot'), /Title: Plain/);
    await none.refuse(/denied here by policy/, 'browser_list_pages');
    assert.equal(await owner.evaluate('1 + 1'), '2');
  });

  it('and the other guards refuse a slip at the start', async () => {
    const slips = [
      [/no 'evaluate'/, '--deny', 'evaluate'],
      [/--submit must be allow, ask or deny/, '--submit', 'no'],
      [/--proxy must be/, '--proxy', 'http://user:made-up@proxy.test:3128'],
    ];
    for (const [pattern, ...flags] of slips) assertRefusal(await run(program('cdp-agent'), ['mcp', ...flags]), 2, pattern);
  });
});

describe('cdp-agent holder', () => {
  const connect = useMcp();
  const world = useTasks();
  const agentOf = ({ dir }) => new Agent({ api: null, browser: {}, dir });
  const hand = async (client, ...to) => (await agentOf(client).run('holder', ...to)).holder;

  it('stops the agent, in a call under way too, and then makes it look before it acts', async () => {
    const { sites } = world;
    const mcp = await connect();
    await mcp.visit(sites.serve(sites.origin(), { html: '<button>Go</button>' }));
    const [ref, slow] = [await mcp.ref('button', 'Go'), sites.hold()];
    const underWay = mcp.refuse(TAKEN_OVER, 'browser_evaluate', { expression: `fetch('${slow.url}')` });
    await slow.reached();

    assert.deepEqual([await hand(mcp), await hand(mcp, 'user'), await hand(mcp)], ['agent', 'user', 'user']);
    await underWay;
    slow.release({});
    for (const tool of ['snapshot', 'screenshot', 'console', 'new_page', 'close_page', 'close']) {
      await mcp.refuse(TAKEN_OVER, `browser_${tool}`);
    }
    await mcp.refuse(TAKEN_OVER, 'browser_session', { action: 'release' });
    await (await connect({ dir: mcp.dir })).refuse(TAKEN_OVER, 'browser_navigate', { url: sites.origin() });
    await mcp.call('browser_live_shot');
    assert.equal(JSON.parse(fs.readFileSync(mcp.path('browser-live.json'))).holder, 'user');

    await hand(mcp, 'agent');
    await mcp.call('browser_screenshot');
    await mcp.refuse(/Take a browser_snapshot before you act/, 'browser_click', { selector: 'button' });
    await mcp.call('browser_snapshot');
    await mcp.refuse(/stale/, 'browser_click_ref', { ref });
    await mcp.call('browser_click', { selector: 'button' });
  });

  it("lets the user's forms through, keeps their password from the model, and stores their login", async () => {
    const { api, bank, sites } = world;
    const { browser } = await world.newTask();
    const mcp = await connect({ api, browser, flags: ['--submit', 'deny'] });
    const field = '<input type="password" name="p" oninput="console.log(this.value)">';
    const tab = await browser.open(sites.serve(sites.origin(), { html: `<title>Door</title><form action="${bank.signInUrl}">${field}</form>` }));
    const [id] = (await mcp.call('browser_session', { action: 'user_tabs' })).match(/^\w+(?=.*"Door")/m);
    await mcp.call('browser_session', { action: 'attach', tab: id });
    await mcp.call('browser_snapshot');

    await hand(mcp, 'user');
    await tab.locator('input').pressSequentially('made-up 密码');
    await Promise.all([tab.waitForURL(/\?p=/), tab.keyboard.press('Enter')]);
    await hand(mcp, 'agent');

    assert.ok(await bank.isStoredIn(api));
    const snapshot = await mcp.call('browser_snapshot');
    assert.match(snapshot, /\?p=\[masked\]/);
    assert.doesNotMatch(snapshot + (await mcp.call('browser_console')) + (await mcp.call('browser_network')), /made/);
  });

  it("makes the hook block other servers' browser tools", async () => {
    const { agent } = await world.liveTask();
    const event = { hook_event_name: 'PreToolUse', tool_name: 'mcp__playwright__browser_click' };

    await hand(agent, 'user');
    const { hookSpecificOutput: verdict } = await agent.with({ input: JSON.stringify(event) }).run('hook');
    assert.equal(verdict.permissionDecision, 'deny');
    assert.match(verdict.permissionDecisionReason, TAKEN_OVER);
    await hand(agent, 'agent');
    assert.equal(await agent.hook(event), '');
  });

  it('says so when nothing serves the folder', async () => {
    const agent = await world.newAgent();
    await agent.refuse(/no browser is served/, 'holder', 'user');
    assertRefusal(await agent.try('holder', 'me'), 2, /user or agent/);
  });
});

describe('a check for bots', () => {
  const world = useTools();
  const WIDGET = '<div class="g-recaptcha" onclick="document.title = \'solved\'"><button>I am no robot</button></div>';
  const ARTICLE = `<h1>Why sites ask to verify you are human</h1>${'<p>A CAPTCHA is a test. '.repeat(100)}`;

  it('is an error that says blocked, when a navigation or a click lands on it', async () => {
    const frame = `<iframe src="${world.sites.origin('b.test')}/recaptcha/api2/anchor"></iframe>`;
    for (const html of [WIDGET, frame, '<title>Just a moment...</title>', '<h1>Verify you are human</h1>']) {
      const url = world.page(html);
      await world.mcp.refuse(/^blocked: .*ask the user to take over/, 'browser_navigate', { url });
      assert.match(await world.mcp.call('browser_snapshot'), /^blocked: /m);
      await world.show(`<a href="${url}">On</a>`);
      await world.mcp.refuse(/^blocked: /, 'browser_click', { selector: 'a' });
    }
  });

  it('is a notice on a page that has more, and is never clicked', async () => {
    const { mcp } = world;
    assert.match(await mcp.call('browser_navigate', { url: world.page(WIDGET + ARTICLE) }), /^blocked: a part/m);
    await mcp.refuse(/^blocked: /, 'browser_click', { selector: 'button' });
    await mcp.refuse(/^blocked: /, 'browser_click_at', { x: 20, y: 15 });
    assert.notEqual(await mcp.evaluate('document.title'), 'solved');
  });

  it('is not seen in an article about them, in one that asks nothing, or in one that is solved', async () => {
    const solved = `${WIDGET}<textarea name="g-recaptcha-response" hidden>answer</textarea>`;
    for (const html of [ARTICLE, '<button class="g-recaptcha">Send</button>', solved]) {
      assert.doesNotMatch(await world.mcp.call('browser_navigate', { url: world.page(html) }), /blocked/);
    }
  });
});
