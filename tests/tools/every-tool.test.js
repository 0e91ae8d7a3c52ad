import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { readText } from '../harness/files.js';
import { REVISIONS, field, refIn, savedShot, useTools } from '../harness/mcp.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

const FORM = `<title>Form</title>
  <button style="position: fixed; left: 0; top: 0; width: 100px; height: 40px"
    onclick="this.dataset.clicks++" data-clicks="0">Count</button>
  <h1 style="margin-top: 60px" onmouseenter="this.title = 'hovered'">Order</h1>
  <label>Name <input id="name"></label>
  <select aria-label="Size"><option value="s">Small<option value="l">Large</select>
  <input type="file" aria-label="Photo">
  <button id="ask" onclick="document.title = prompt('Which colour?')">Ask</button>
  <div style="height: 3000px"></div>`;

for (const [revision, options] of REVISIONS) {
  describe(`the official client of ${revision}`, options, () => {
    const world = useTools({ revision });

    it('navigates, and goes through the history', async () => {
      const { mcp, sites, page } = world;
      const [first, second] = [page('<title>First</title>'), page('<title>Second</title>')];
      const redirect = sites.serve(sites.origin(), { status: 302, headers: { Location: first } });

      const reply = await mcp.call('browser_navigate', { url: redirect });
      await mcp.visit(second);

      assert.deepEqual(
        ['URL', 'Status', 'Title'].map((label) => field(reply, label)),
        [first, '200', 'First'],
      );
      for (const [history, url] of Object.entries({ back: first, forward: second, reload: second })) {
        assert.equal(field(await mcp.call('browser_navigate', { history }), 'URL'), url);
      }
    });

    it('reads a page, and clicks by selector, ref and position', async () => {
      const { mcp, show } = world;
      await show(FORM);

      assert.match(await mcp.call('browser_snapshot'), /- heading "Order"/);
      const refs = await mcp.call('browser_snapshot_refs');
      await mcp.call('browser_click_ref', { ref: refIn(refs, 'button', 'Count') });
      await mcp.call('browser_click', { selector: 'text=Count' });
      await mcp.call('browser_click_at', { x: 50, y: 20 });

      assert.doesNotMatch(refs, /heading/);
      assert.equal(await mcp.evaluate('document.querySelector("button").dataset.clicks'), '3');
    });

    it('fills in a form', async () => {
      const { mcp, show } = world;
      await show(FORM);

      await mcp.call('browser_fill', { selector: '#name', text: 'Ada' });
      await mcp.call('browser_type_text', { text: ' Lovelace!' });
      await mcp.call('browser_key_press', { key: 'Backspace' });
      await mcp.call('browser_select', { selector: 'select', values: ['l'] });
      await mcp.call('browser_upload', { selector: '[type=file]', paths: [mcp.write('photo.txt', 'a face')] });

      const values = await mcp.evaluate(
        'Promise.all([...document.querySelectorAll("input, select")].map((one) => one.files?.[0].text() ?? one.value))',
      );
      assert.deepEqual(JSON.parse(values), ['Ada Lovelace', 'l', 'a face']);
    });

    it('hovers and scrolls', async () => {
      const { mcp, show } = world;
      await show(FORM);

      await mcp.call('browser_mouse_move', { selector: 'h1' });
      await mcp.call('browser_wait', { selector: 'h1[title=hovered]' });
      await mcp.call('browser_scroll', { dy: 500 });

      await assertBecomes(() => mcp.evaluate('scrollY'), '500');
    });

    it('answers a dialog', async () => {
      const { mcp, show } = world;
      await show(FORM);

      assert.match(await mcp.call('browser_click', { selector: '#ask' }), /^Dialog:.*Which colour\?/m);
      await mcp.call('browser_dialog', { accept: true, text: 'green' });

      assert.equal(await mcp.evaluate('document.title'), 'green');
    });

    it('opens, switches and closes pages', async () => {
      const { mcp, show, page } = world;
      const first = { url: await show('<title>First</title>'), title: 'First' };
      const second = { url: page('<title>Second</title>'), title: 'Second' };

      await mcp.call('browser_new_page', { url: second.url });
      assert.deepEqual(await mcp.pages(), [
        { ...first, current: false },
        { ...second, current: true },
      ]);
      await mcp.call('browser_switch_page', { index: 0 });
      assert.equal(await mcp.evaluate('document.title'), 'First');
      await mcp.call('browser_close_page', { index: 1 });

      assert.deepEqual(await mcp.pages(), [{ ...first, current: true }]);
    });

    it('lists messages, requests and downloads', async () => {
      const { mcp, show, sites } = world;
      const file = sites.serve(sites.origin(), {
        headers: { 'Content-Disposition': 'attachment; filename=report.csv' },
        body: 'a,b',
      });
      const url = await show(`<a href="${file}">Report</a><script>console.error('out of paper')</script>`);

      await mcp.call('browser_click', { selector: 'a' });

      assert.match(await mcp.call('browser_console'), /out of paper/);
      assert.ok((await mcp.call('browser_network')).includes(url));
      await waitFor('the download', async () => /report\.csv.*complete/.test(await mcp.call('browser_downloads')));
    });

    it('takes pictures, and removes the live one when it closes the session', async () => {
      const { mcp, show } = world;
      const url = await show(FORM);
      const live = ['browser-live.png', 'browser-live.json'].map((name) => mcp.path(name));

      const { text, image } = await mcp.try('browser_screenshot', { inline: true });
      await mcp.call('browser_live_shot');

      const { bytes, width, height } = savedShot(mcp, text);
      assert.deepEqual([width, height, image.mimeType], [1280, 800, 'image/png']);
      assert.ok(bytes.equals(Buffer.from(image.data, 'base64')));
      assert.deepEqual(live.filter(fs.existsSync), live);
      const about = JSON.parse(readText(live[1]));
      assert.deepEqual([about.url, about.title, about.holder], [url, 'Form', 'agent']);

      await mcp.call('browser_close');
      assert.deepEqual(live.filter(fs.existsSync), []);
      assert.deepEqual(await mcp.pages(), []);
    });

    it('makes, renames and closes a session', async () => {
      const { mcp } = world;
      const session = await mcp.newSession('errands');

      await mcp.call('browser_session', { action: 'rename', name: 'chores' });
      assert.match(await mcp.call('browser_session', { action: 'list' }), new RegExp(`^${session}.*chores`, 'm'));
      await mcp.call('browser_session', { action: 'close', session });

      assert.ok(!(await mcp.sessions()).includes(session));
    });

    it('gets a protocol error for an unknown tool, and a failed result for wrong arguments', async () => {
      const { mcp } = world;

      await assert.rejects(mcp.try('browser_teleport'), { code: -32602 });
      await mcp.refuse(/selector/, 'browser_click', {});
      await mcp.refuse(/url/, 'browser_navigate', { url: 7 });
      await mcp.refuse(/action/, 'browser_session', { action: 'explode' });
    });

    it('has used every tool in the tests above', async () => {
      const { mcp } = world;
      const { tools } = await mcp.client.listTools();

      assert.deepEqual([...mcp.used].sort(), tools.map(({ name }) => name).sort());
    });
  });
}
