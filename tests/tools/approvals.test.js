import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { Chromium } from '../harness/chromium.js';
import { useTasks } from '../harness/fixtures.js';
import { REVISIONS, useMcp, useSites } from '../harness/mcp.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

const everyDeed = (approval) => ['submit', 'download', 'upload'].flatMap((deed) => [`--${deed}`, approval]);
const FIELDS = '<input id="note" name="note"><input name="action" type="hidden" value="pay"><button>Send</button>';
const CLICK = ['browser_click', { selector: 'button' }];
const script = (expression) => ['browser_evaluate', { expression }];

/** Ways to send a form to `url`: the page, and the call that sends it. */
const SUBMITS = {
  'a click': [(url) => `<form method="post" action="${url}">${FIELDS}</form>`, CLICK],
  Enter: [(url) => `<form action="${url}">${FIELDS}</form>`, ['browser_key_press', { key: 'Enter' }]],
  'a script': [(url) => `<form method="post" action="${url}">${FIELDS}</form>`, script('document.forms[0].submit()')],
  'a script, by GET': [(url) => `<form action="${url}">${FIELDS}</form>`, script('document.forms[0].submit()')],
  'a script, in parts': [
    (url) => `<form method="post" enctype="multipart/form-data" action="${url}">${FIELDS}</form>`,
    script('document.forms[0].submit()'),
  ],
  "the site's own handler": [
    (url) => `<form action="${url}" onsubmit="fetch('${url}', { method: 'POST', mode: 'no-cors' }); return false">${FIELDS}</form>`,
    CLICK,
  ],
  'a new window': [(url) => `<form method="post" target="_blank" action="${url}">${FIELDS}</form>`, CLICK],
  'a shadow root': [
    (url) => `<div><template shadowrootmode="open"><form method="post" action="${url}">${FIELDS}</form></template></div>`,
    CLICK,
  ],
};

describe('approvals', () => {
  const connect = useMcp();
  const world = useSites();
  let browser;

  before(async () => {
    browser = await Chromium.start();
  });
  after(() => browser.kill());

  /** A client whose user gives `user.answer` to each of `user.questions`. */
  async function asking(settings) {
    const user = { questions: [], answer: () => 'decline' };
    const onQuestion = async ({ message }) => {
      user.questions.push(message);
      return { action: await user.answer(), content: {} };
    };
    return { user, mcp: await connect({ browser, flags: everyDeed('ask'), onQuestion, ...settings }) };
  }

  /** An address, and a count of the requests for it. */
  function counted(reply = {}, host = 'shop.test') {
    let count = 0;
    const url = world.sites.serve(world.sites.origin(host), () => (count++, reply));
    return { url, count: () => count };
  }

  const attachment = () => counted({ headers: { 'Content-Disposition': 'attachment; filename=report.txt' }, body: 'figures' });
  const savedFiles = (mcp) => fs.readdirSync(mcp.workspace, { recursive: true }).filter((name) => /downloads.*\/./.test(name));

  async function fillIn(mcp, html) {
    await mcp.visit(world.page(html));
    await mcp.call('browser_fill', { selector: '#note', text: 'private words' });
  }

  const assertStillFilled = async (mcp) => assert.match(await mcp.call('browser_snapshot'), /textbox.*private words/);

  it('send nothing and keep the page when a form is declined, and send it once when it is approved', async () => {
    const { mcp, user } = await asking();
    for (const [name, [form, call]] of Object.entries(SUBMITS)) {
      const target = counted();
      Object.assign(user, { questions: [], answer: () => 'decline' });
      await fillIn(mcp, form(target.url));

      await mcp.refuse(/^Denied: .* shop\.test.*Nothing was sent/, ...call);
      await assertStillFilled(mcp);
      assert.equal(target.count(), 0, name);

      user.answer = () => 'accept';
      await mcp.call(...call);
      await waitFor(`the form sent by ${name}`, target.count);
      await mcp.call('browser_snapshot');
      assert.equal(target.count(), 1, name);
      assert.deepEqual(user.questions, Array(2).fill('Allow the agent to submit a form to shop.test? Fields: note, action'), name);
    }
  });

  it('deny every form without asking', async () => {
    const { mcp, user } = await asking({ flags: everyDeed('deny') });
    const target = counted();
    for (const [form, call] of Object.values(SUBMITS)) {
      await fillIn(mcp, form(target.url));
      await mcp.refuse(/^Denied: .*--submit deny/, ...call);
      await assertStillFilled(mcp);
    }
    assert.deepEqual([target.count(), user.questions], [0, []]);
  });

  it("hold a form in another site's frame, in a frame of that, and one that opens a window by script", async () => {
    const mcp = await connect({ browser, flags: everyDeed('deny') });
    const target = counted();
    const form = (extra = '') => `<form method="post" action="${target.url}" ${extra}>${FIELDS}</form>`;
    const framing = (url) => `<iframe src="${url}"></iframe>`;
    const atOnce = '<script>document.forms[0].submit()</script>';

    await mcp.visit(world.page(framing(world.page(form(), 'b.test'))));
    await mcp.refuse(/^Denied/, ...CLICK);

    const told = async (...call) => {
      let { text } = await mcp.try(...call);
      await waitFor('a denial', async () => /Denied/.test(text) || !(text = await mcp.call('browser_snapshot')));
    };
    await told('browser_navigate', { url: world.page(framing(world.page(framing(world.page(form() + atOnce, 'b.test')), 'b.test'))) });
    await mcp.visit(world.page(form('target="_blank"')));
    await told(...script('document.forms[0].submit()'));
    assert.equal(target.count(), 0);
  });

  it('put a form that a page sends between calls to the next call', async () => {
    const { mcp, user } = await asking();
    const [target, go, sent] = [counted(), world.sites.hold(), world.sites.hold()];
    const later = `fetch('${go.url}').then(() => { document.forms[0].requestSubmit(); fetch('${sent.url}'); })`;
    await mcp.visit(world.page(`<form method="post" action="${target.url}">${FIELDS}</form><script>${later}</script>`));
    go.release({});
    await sent.reached();
    sent.release({});

    assert.match(await mcp.call('browser_snapshot'), /^Denied: .*did not approve/m);
    assert.deepEqual([target.count(), user.questions.length], [0, 1]);
  });

  it('save nothing of a declined or denied download, and an approved one once', async () => {
    const { mcp, user } = await asking();
    const denying = await connect({ browser, flags: everyDeed('deny') });
    const file = attachment();
    for (const client of [mcp, denying]) {
      await fillIn(client, `${FIELDS}<a href="${file.url}">Get</a>`);
      await client.refuse(/^Denied: .*download from shop\.test.*Nothing was saved/, 'browser_click', { selector: 'a' });
      await client.refuse(/^Denied/, 'browser_navigate', { url: file.url });
      await assertStillFilled(client);
      assert.match(await client.call('browser_downloads'), /^report\.txt, denied/);
      await assertBecomes(() => savedFiles(client), []);
    }

    user.answer = () => {
      assert.ok(!fs.existsSync(mcp.path('browser-downloads')));
      return 'accept';
    };
    assert.match(await mcp.call('browser_click', { selector: 'a' }), /Download: report\.txt, completed/);
    assert.deepEqual(savedFiles(mcp), ['browser-downloads/report.txt']);
    assert.equal(fs.readFileSync(mcp.path('browser-downloads/report.txt'), 'utf8'), 'figures');
    assert.deepEqual(user.questions, Array(3).fill('Allow the agent to download from shop.test? File: report.txt'));
  });

  it('ask before the request when a link says that it is a download', async () => {
    const { mcp, user } = await asking();
    const file = counted({ body: 'figures' }, 'a.test');
    await mcp.visit(world.page(`<a href="${file.url}" download="sums.txt">Get</a>`));

    await mcp.refuse(/^Denied/, 'browser_click', { selector: 'a' });
    assert.equal(file.count(), 0);
    user.answer = () => 'accept';
    assert.match(await mcp.call('browser_click', { selector: 'a' }), /Download: sums\.txt, completed/);
    assert.deepEqual([file.count(), user.questions.length], [1, 2]);
  });

  for (const [revision, options] of REVISIONS) {
    it(`give a page no file until the user approves, however long they take, in ${revision}`, options, async () => {
      const { mcp, user } = await asking({ revision, flags: [...everyDeed('ask'), '--timeout', '3'] });
      const target = counted();
      const upload = ['browser_upload', { selector: 'input', paths: [mcp.write('cv.txt', 'text') && 'cv.txt'] }];
      const sending = 'onchange="this.form.submit()"';
      await mcp.visit(world.page(`<form method="post" enctype="multipart/form-data" action="${target.url}"><input name="cv" type="file" ${sending}></form>`));

      await mcp.refuse(/^Denied: .*upload to shop\.test/, ...upload);
      assert.equal(await mcp.evaluate('document.forms[0].cv.files.length'), '0');
      user.answer = () => pause(user.questions.length === 3 ? 3200 : 0, 'accept');
      assert.match(await mcp.call(...upload), /Navigated to/);
      assert.equal(target.count(), 1);
      assert.deepEqual(user.questions.slice(1), [
        'Allow the agent to upload to shop.test? Files: cv.txt',
        'Allow the agent to submit a form to shop.test? Fields: cv, cv.txt',
      ]);
    });
  }

  it('take no way to ask, and a cancelled call, for a no', async () => {
    const target = counted();
    const html = SUBMITS['a click'][0](target.url);
    const mute = await connect({ browser, flags: everyDeed('ask') });
    await fillIn(mute, html);
    await mute.refuse(/cannot ask the user/, ...CLICK);

    const { mcp, user } = await asking();
    const cancelling = new AbortController();
    user.answer = () => (cancelling.abort(), new Promise(() => {}));
    await fillIn(mcp, html);
    await assert.rejects(mcp.try(...CLICK, { signal: cancelling.signal }));
    await assertStillFilled(mcp);
    assert.deepEqual([target.count(), user.questions.length], [0, 1]);
  });

  it("leave the forms of a released tab to the user", async () => {
    const mcp = await connect({ browser, flags: ['--submit', 'deny'] });
    const target = counted();
    const tab = await browser.open(world.page(`<title>Mine</title>${SUBMITS['a click'][0](target.url)}`));
    const [id] = (await mcp.call('browser_session', { action: 'user_tabs' })).match(/^\w+(?=.*"Mine")/m);

    await mcp.call('browser_session', { action: 'attach', tab: id });
    await mcp.refuse(/^Denied/, ...CLICK);
    await mcp.call('browser_session', { action: 'release' });
    await tab.click('button');
    await assertBecomes(target.count, 1);
  });
});

describe('an approved form', () => {
  const connect = useMcp();
  const world = useTasks();

  it('arrives with the logins of a site that the session has not been to', async () => {
    const { api, bank, sites } = world;
    await api.commit(bank.newLogin());
    const mcp = await connect({ api, hosts: 'a.test,bank.test', flags: everyDeed('ask'), onQuestion: () => ({ action: 'accept', content: {} }) });
    const url = sites.running(bank.origin, 'document.title = localStorage.refresh');

    await mcp.visit(sites.serve(sites.origin(), { html: `<form method="post" action="${url}"></form>` }));
    await mcp.evaluate('document.forms[0].submit()');
    assert.equal(await mcp.evaluate('document.title'), bank.token);
  });
});
