// Every tool, on a small page and on a large one, with an allowlist and M stored.
import assert from 'node:assert/strict';
import { setTimeout as pause } from 'node:timers/promises';
import { Mcp } from '../harness/mcp.js';
import { servePythonDocs } from '../harness/packaged.js';
import { Sites } from '../harness/sites.js';
import { Stack } from '../harness/stack.js';
import { Samples, inRounds, printTable, timed } from './figures.js';
import { THINKING_MS, everyGuard } from './servers.js';
import { SIZES, stateOfSize } from './states.js';

const CONTROLS = `<div style="position: fixed; left: 0; top: 0; z-index: 9; background: white">
  <button id="press" style="width: 100px; height: 40px">Press me</button> <input id="name" aria-label="Name">
  <select id="size"><option>Small<option>Large</select> <input id="file" type="file">
  <button id="ask" onclick="confirm('Sure?')">Ask me</button></div>`;

/** Calls each tool once. `time` makes a call that counts, and `mcp` one that does not. */
async function useEveryTool(mcp, time, url) {
  await time('browser_navigate', { url });
  await mcp.evaluate(`document.body.insertAdjacentHTML('afterbegin', ${JSON.stringify(CONTROLS)})`);
  await time('browser_snapshot');
  await time('browser_snapshot_refs');
  await time('browser_click_ref', { ref: await mcp.ref('button', 'Press me') });
  await time('browser_click', { selector: '#press' });
  await time('browser_click', { selector: 'text=Press me' }, ', by text');
  await time('browser_click_at', { x: 50, y: 20 });
  await time('browser_fill', { selector: '#name', text: 'Ada' });
  await time('browser_type_text', { text: ' Lovelace!' }, ', 10 keys');
  await time('browser_key_press', { key: 'Backspace' });
  await time('browser_select', { selector: '#size', values: ['Large'] });
  await time('browser_upload', { selector: '#file', paths: [mcp.write('photo.txt', 'a face')] });
  await time('browser_mouse_move', { selector: '#press' });
  await time('browser_scroll', { dy: 500 });
  await time('browser_wait', { text: 'Press me' });
  assert.equal(await time('browser_evaluate', { expression: 'document.querySelector("#name").value' }), 'Ada Lovelace');
  await mcp.call('browser_click', { selector: '#ask' });
  await time('browser_dialog', { accept: true });
  for (const name of ['screenshot', 'live_shot', 'console', 'network', 'downloads', 'list_pages']) await time(`browser_${name}`);
  await time('browser_new_page', { url });
  await time('browser_switch_page', { index: 0 });
  await time('browser_close_page', { index: 1 });
  await time('browser_close');
  await time('browser_session', { action: 'create' }, ', create');
}

export async function measure({ short }) {
  const [stack, sites, docs, samples] = [await Stack.start(), await Sites.start(), await servePythonDocs(), new Samples()];
  const pages = { 'Small page': sites.serve(sites.origin(), { html: '<title>Small</title><body>' }), 'Large page': docs.largeUrl };
  const api = stack.newUser();
  await api.commit(stateOfSize(SIZES.M));
  const mcp = await Mcp.connect({ api, hosts: everyGuard().hosts });

  await inRounds('calls', short ? 1 : 5, async () => {
    for (const [column, url] of Object.entries(pages)) {
      async function time(name, args, remark = '') {
        let text;
        await pause(THINKING_MS);
        samples.add(name + remark, column, await timed(async () => (text = await mcp.call(name, args))));
        return text;
      }
      await mcp.visit('about:blank');
      await useEveryTool(mcp, time, url);
    }
  });
  assert.equal(mcp.used.size, (await mcp.client.listTools()).tools.length);
  await mcp.stop();
  await Promise.all([docs.stop(), sites.stop(), stack.stop()]);

  printTable('Milliseconds: median (range)', [
    ['Tool', ...Object.keys(pages)],
    ...samples.rows.map((row) => [row, ...Object.keys(pages).map((column) => samples.describe(row, column))]),
  ]);
}
