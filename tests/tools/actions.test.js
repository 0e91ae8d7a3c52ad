import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { field, useTools } from '../harness/mcp.js';
import { freePort } from '../harness/server.js';
import { assertBecomes } from '../harness/wait.js';

describe('actions on a page', () => {
  const world = useTools();

  it('waits for the navigation that a click starts, and reports it', async () => {
    const { mcp, show, sites } = world;
    const next = sites.hold(sites.origin('b.test'));
    await show(`<a href="${next.url}">Next</a>`);

    const click = mcp.call('browser_click', { selector: 'a' });
    await next.reached();
    next.release({ html: '<title>Arrived</title>' });

    assert.ok((await click).includes(`Navigated to ${next.url}`));
    assert.equal(await mcp.evaluate('document.title'), 'Arrived');
  });

  it('reports the navigation of a form that Enter submits', async () => {
    const { mcp, show, page } = world;
    await show(`<form action="${page('')}"><input name="q"></form>`);

    await mcp.call('browser_fill', { selector: 'input', text: 'tea' });

    assert.match(await mcp.call('browser_key_press', { key: 'Enter' }), /^Navigated to \S+\?q=tea/m);
  });

  it('waits for an element to appear and to be enabled', async () => {
    const { mcp, show } = world;
    await show(`<template><button disabled onclick="document.title = 'paid'">Pay</button></template><script>
      setTimeout(() => document.body.append(document.querySelector('template').content), 100);
      setTimeout(() => (document.querySelector('button').disabled = false), 200);
    </script>`);

    await mcp.call('browser_click', { selector: 'button' });

    assert.equal(await mcp.evaluate('document.title'), 'paid');
  });

  it('names what covers an element, and clicks neither', async () => {
    const { mcp, show } = world;
    await show(`<title>untouched</title><body onclick="document.title = 'clicked'"><button>Pay</button>
      <div id="cookie-wall" style="position: fixed; inset: 0">Our cookie wall</div>`);

    await mcp.refuse(/cookie.wall/, 'browser_click', { selector: 'button' });

    assert.equal(await mcp.evaluate('document.title'), 'untouched');
  });

  it('refuses a point outside the viewport, a broken selector, an unknown key and an unknown option', async () => {
    const { mcp, show } = world;
    await show('<select><option>Small<option selected>Large</select>');

    await mcp.refuse(/viewport/, 'browser_click_at', { x: 5000, y: 10 });
    await mcp.refuse(/selector/, 'browser_click', { selector: 'a[[' });
    await mcp.refuse(/key/i, 'browser_key_press', { key: 'Control+Nonsense' });
    await mcp.refuse(/Huge/, 'browser_select', { selector: 'select', values: ['Huge'] });

    assert.equal(await mcp.evaluate('document.querySelector("select").value'), 'Large');
  });

  it('replaces what a field holds with any text, and tells the page', async () => {
    const { mcp, show } = world;
    await show('<textarea oninput="window.heard = this.value">old</textarea>');

    for (const text of ['"quoted" \\ `${1}` </script>\n密码 🔑', '']) {
      await mcp.call('browser_fill', { selector: 'textarea', text });
      assert.deepEqual(JSON.parse(await mcp.evaluate('[heard]')), [text]);
    }
  });

  it('presses a key with a modifier', async () => {
    const { mcp, show } = world;
    await show('<input>');
    await mcp.call('browser_fill', { selector: 'input', text: 'old' });

    await mcp.call('browser_key_press', { key: 'Control+A' });
    await mcp.call('browser_type_text', { text: 'new' });

    assert.equal(await mcp.evaluate('document.querySelector("input").value'), 'new');
  });

  it('dismisses a dialog, and until then points other calls to it', async () => {
    const { mcp, show } = world;
    await show(`<button onclick="document.title = confirm('Sure?')">Delete</button>`);
    await mcp.call('browser_click', { selector: 'button' });

    await mcp.refuse(/browser_dialog/, 'browser_snapshot');
    await mcp.call('browser_dialog', { accept: false });

    assert.equal(await mcp.evaluate('document.title'), 'false');
    await mcp.refuse(/dialog/i, 'browser_dialog', { accept: true });
  });

  it('reports a popup, which joins the pages', async () => {
    const { mcp, show, page } = world;
    const popup = page('<title>Help</title>', 'b.test');
    const opener = await show(`<a target="_blank" href="${popup}">Help</a>`);

    assert.match(await mcp.call('browser_click', { selector: 'a' }), /^Popup:/m);

    await assertBecomes(async () => (await mcp.pages()).map(({ url }) => url), [opener, popup]);
    await mcp.call('browser_close_page', { index: 1 });
  });

  it('changes nothing for a bad index, moves back on closing, and keeps the last page', async () => {
    const { mcp, show, page } = world;
    await show('<title>First</title>');
    await mcp.call('browser_new_page', { url: page('<title>Second</title>') });
    const pages = await mcp.pages();

    for (const index of [2, -1]) {
      await mcp.refuse(/index|page/, 'browser_switch_page', { index });
      await mcp.refuse(/index|page/, 'browser_close_page', { index });
    }
    assert.deepEqual(await mcp.pages(), pages);
    await mcp.call('browser_close_page');
    await mcp.refuse(/browser_close\b/, 'browser_close_page');

    assert.equal(await mcp.evaluate('document.title'), 'First');
  });

  it('waits for an address', async () => {
    const { mcp, show, page } = world;
    const next = page('');
    await show(`<script>setTimeout(() => (location = '${next}'), 100)</script>`);

    await mcp.call('browser_wait', { url: next });

    assert.equal(await mcp.evaluate('location.href'), next);
  });

  it('evaluates to text or JSON, awaits promises, caps the output, and reports what is thrown', async () => {
    const { mcp, show } = world;
    await show('');

    assert.equal(await mcp.evaluate(`'a "b"'`), 'a "b"');
    assert.deepEqual(JSON.parse(await mcp.evaluate('Promise.resolve({ a: [1, null] })')), { a: [1, null] });
    assert.match(await mcp.evaluate('"🔑".repeat(1e6)'), /^(🔑){1000}/u);
    await mcp.refuse(/out of ink/, 'browser_evaluate', { expression: 'Promise.reject(new Error("out of ink"))' });
    await mcp.refuse(/SyntaxError/, 'browser_evaluate', { expression: '1 +' });
  });

  it("gives a site's own status, and an error for a site that does not answer", async () => {
    const { mcp, sites } = world;
    const missing = sites.serve(sites.origin(), { status: 404, html: '<h1>Nothing here</h1>' });

    assert.equal(field((await mcp.try('browser_navigate', { url: missing })).text, 'Status'), '404');
    await mcp.refuse(/REFUSED/i, 'browser_navigate', { url: `http://a.test:${await freePort()}/` });
  });

  it('lists requests without their credentials', async () => {
    const { mcp, sites, page } = world;
    const api = page('');
    await mcp.visit(sites.settingCookies(sites.origin(), 'sid=made-up-cookie'));
    await mcp.evaluate(`fetch('${api}', { headers: { Authorization: 'Bearer made-up-token' } }).then(() => 0)`);
    await mcp.visit(page('').replace('//', '//ada:made-up-password@'));

    const requests = await mcp.call('browser_network');

    assert.ok(requests.includes(api));
    assert.doesNotMatch(requests, /made-up/);
  });
});
