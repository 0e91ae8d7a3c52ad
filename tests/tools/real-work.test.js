import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { useStack } from '../harness/fixtures.js';
import { field, refIn, useMcp, useTools } from '../harness/mcp.js';
import { DjangoAdmin, servePythonDocs } from '../harness/packaged.js';

const fill = async (mcp, name, text) => mcp.call('browser_fill', { ref: await mcp.ref('textbox', name), text });
const click = async (mcp, role, name) => mcp.call('browser_click_ref', { ref: await mcp.ref(role, name) });

describe('the Python documentation', () => {
  const world = useTools();
  let docs;

  before(async () => {
    docs = await servePythonDocs();
  });
  after(() => docs.stop());

  it('is searched, and a result is followed and read', async () => {
    const { mcp } = world;
    await mcp.visit(`${docs.origin}/index.html`);

    await fill(mcp, 'Quick search', 'lru_cache');
    assert.match(await mcp.call('browser_key_press', { key: 'Enter' }), /^Navigated to \S+search\.html\?q=lru_cache/m);
    await mcp.call('browser_wait', { text: 'Search finished' });

    assert.match(await click(mcp, 'link', 'functools.lru_cache'), /^Navigated to \S+library\/functools\.html/m);
    assert.match(await mcp.call('browser_snapshot', { find: 'memoizing callable' }), /Decorator to wrap a function/);
  });

  it('gives a 700 KB page in parts that miss no heading and repeat no ref', async () => {
    const { mcp } = world;
    await mcp.visit(docs.largeUrl);
    const parts = [];

    let cursor;
    do {
      parts.push(await mcp.call('browser_snapshot', { cursor }));
      cursor = Number(/cursor=(\d+).*$/.exec(parts.at(-1).trimEnd())?.[1]);
    } while (cursor);

    const whole = parts.join('\n');
    const refs = whole.match(/\[ref=e\d+\]/g);
    const shown = '[...document.querySelectorAll("h1, h2, h3, h4, h5, h6")].filter((one) => one.checkVisibility())';
    assert.ok(parts.length > 5);
    assert.equal(new Set(refs).size, refs.length);
    assert.equal(`${whole.match(/^ *- heading /gm).length}`, await mcp.evaluate(`${shown}.length`));
  });

  it('finds a link at the end of that page, and answers a click on it in under 1 KB', async () => {
    const { mcp } = world;
    await mcp.visit(docs.largeUrl);
    assert.match(await mcp.call('browser_snapshot_refs'), /cursor=\d+/);

    const reply = await click(mcp, 'link', 'Copyright');

    assert.match(reply, /^Navigated to \S+copyright\.html/m);
    assert.ok(Buffer.byteLength(reply) < 1000, reply);
  });
});

describe("Django's admin site", () => {
  const connect = useMcp();
  const world = useStack();
  let admin;

  before(async () => {
    admin = await DjangoAdmin.start();
  });
  after(() => admin.down());

  it('is signed in to and used, and is still signed in after everything restarts', async () => {
    const { api, stack } = world;
    const first = await connect({ api });

    assert.match(await first.visit(admin.url), /^Log in/);
    await fill(first, 'Username:', admin.account.name);
    await fill(first, 'Password:', admin.account.password);
    await click(first, 'button', 'Log in');
    await click(first, 'link', 'Groups');
    await first.call('browser_click', { selector: '.object-tools .addlink' });
    await fill(first, 'Name:', 'Editors');
    await first.call('browser_select', { selector: '#id_permissions_from', values: ['auth | user | Can view user'] });
    await click(first, 'link', 'Choose');
    await click(first, 'button', 'Save');
    assert.match(await first.call('browser_snapshot'), /was added successfully/);

    await first.stop();
    await Promise.all([stack.down(), admin.down()]);
    await Promise.all([stack.up(), admin.up()]);
    const second = await connect({ api: api.with({ url: stack.url }) });

    const reply = await second.call('browser_navigate', { url: `${admin.url}auth/group/` });
    assert.match(field(reply, 'Title'), /^Select group to change/);
    await second.call('browser_click_ref', {
      ref: refIn(await second.call('browser_snapshot_refs'), 'link', 'Editors'),
    });
    await second.call('browser_wait', { selector: '#id_permissions_to' });
    assert.match(await second.evaluate('id_permissions_to.textContent'), /Can view user/);
  });
});
