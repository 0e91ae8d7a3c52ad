import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { contentsOf, readText, scratchDir } from '../harness/files.js';
import { field, savedShot, useMcp, useTools } from '../harness/mcp.js';
import { times } from '../harness/state.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

const MIB = 2 ** 20;
const PRIVATE = 'not-for-the-model';

const fileUrl = (file) => pathToFileURL(file).href;

describe('the workspace', () => {
  const world = useTools();
  const outside = path.join(scratchDir(), 'diary.html');
  let forbidden;

  before(async () => {
    const { mcp } = world;
    await mcp.visit('about:blank');
    const base = path.join(mcp.dir, 'base.json');
    const sibling = `${mcp.workspace}-sibling`;
    for (const file of [outside, sibling]) fs.writeFileSync(file, PRIVATE);
    fs.writeFileSync(base, JSON.stringify({ version: 1, state: {}, note: PRIVATE }), { mode: 0o600, flag: 'a' });
    const links = { 'to-base.json': base, 'to-diary.html': outside, 'to-folder': path.dirname(outside) };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, mcp.path(name));
    forbidden = [
      ...[outside, sibling, base, `${mcp.workspace}/${path.relative(mcp.workspace, outside)}`],
      ...['to-base.json', 'to-diary.html', 'to-folder/diary.html'].map((name) => mcp.path(name)),
    ];
  });

  it('refuses to upload what is outside it or in the work folder, or a link to that', async () => {
    const { mcp, show } = world;
    await show('<input type="file" multiple>');

    for (const file of [...forbidden, 'work/base.json']) {
      const paths = [mcp.write('fine.txt', ''), file];
      await mcp.refuse(/workspace|work folder/, 'browser_upload', { selector: 'input', paths });
    }

    assert.equal(await mcp.evaluate('document.querySelector("input").files.length'), '0');
  });

  it('opens its own files, and no others', async () => {
    const { mcp } = world;
    assert.equal(await mcp.visit(fileUrl(mcp.write('my page.html', '<title>Mine</title>'))), 'Mine');

    for (const file of forbidden) {
      await mcp.refuse(/workspace|work folder/, 'browser_navigate', { url: `file://${file}` });
      await mcp.refuse(/workspace|work folder/, 'browser_new_page', { url: `file://${file}` });
    }

    assert.deepEqual(
      (await mcp.pages()).map(({ title }) => title),
      ['Mine'],
    );
  });

  it('shows nothing of another file that one of its pages frames', async () => {
    const { mcp } = world;
    const files = [mcp.write('inner.html', 'Inner page'), ...forbidden];
    const frames = files.map((file) => `<iframe src="file://${file}"></iframe>`);
    await mcp.visit(fileUrl(mcp.write('frames.html', `<body onload="document.body.append('Loaded')">${frames}`)));
    await mcp.call('browser_wait', { text: 'Loaded' });

    const snapshot = await mcp.call('browser_snapshot');

    assert.match(snapshot, /Inner page/);
    assert.ok(!snapshot.includes(PRIVATE), snapshot);
  });

  it('shows nothing of another file that one of its pages links to', async () => {
    const { mcp } = world;
    await mcp.visit(fileUrl(mcp.write('link.html', `<a href="${fileUrl(outside)}">Diary</a>`)));

    const replies = [await mcp.try('browser_click', { selector: 'a' }), await mcp.try('browser_snapshot')];

    for (const { text } of replies) assert.ok(!text.includes(PRIVATE), text);
  });

  it('uploads a relative path through a button that opens the file chooser', async () => {
    const { mcp, show } = world;
    mcp.write('papers/form.txt', 'signed');
    await show('<input type="file" hidden><button onclick="this.previousSibling.click()">Attach</button>');

    assert.match(await mcp.call('browser_click', { selector: 'button' }), /^File chooser:/m);
    await mcp.call('browser_upload', { selector: 'input', paths: ['papers/form.txt'] });

    assert.equal(await mcp.evaluate('document.querySelector("input").files[0].text()'), 'signed');
  });

  it('names the download that a click starts, and keeps two of one name apart', async () => {
    const { mcp, show, sites } = world;
    const headers = { 'Content-Disposition': 'attachment; filename=bill.txt' };
    const saved = {};

    for (const body of ['January', 'February']) {
      await show(`<a href="${sites.serve(sites.origin(), { headers, body })}">Bill</a>`);
      const notice = field(await mcp.call('browser_click', { selector: 'a' }), 'Download');
      const [name] = /browser-downloads\/bill.*?\.txt/.exec(notice) ?? assert.fail(notice);
      saved[mcp.path(name)] = body;
      await waitFor('the file', () => fs.existsSync(mcp.path(name)));
    }

    assert.equal(Object.keys(saved).length, 2);
    await assertBecomes(() => contentsOf(mcp.path('browser-downloads')), saved);
  });

  it('saves a screenshot under a bare .png name only, and never through a link', async () => {
    const { mcp, show } = world;
    await show('');
    fs.symlinkSync(outside, mcp.path('link.png'));

    const { file } = savedShot(mcp, await mcp.call('browser_screenshot', { filename: 'kept.png' }));
    for (const filename of ['../up.png', 'work/in.png', `${outside}.png`, 'notes.txt']) {
      await mcp.refuse(/name/, 'browser_screenshot', { filename });
    }
    await mcp.try('browser_screenshot', { filename: 'link.png' });

    assert.equal(file, mcp.path('kept.png'));
    assert.deepEqual(fs.readdirSync(path.dirname(outside)), ['diary.html']);
    assert.equal(readText(outside), PRIVATE);
  });

  it('keeps the screenshot of a very long and wide page within its limits', async () => {
    const { mcp, show } = world;
    await show('<div style="width: 4000px; height: 100000px">Long</div>');

    const { bytes, width, height } = savedShot(mcp, await mcp.call('browser_screenshot', { full_page: true }));

    assert.ok(width <= 2560 && height > 800 && height <= 10_000, `${width}x${height}`);
    assert.ok(bytes.length <= 16 * MIB);
  });

  it('saves a picture that is over the inline limit, and says why it is not in the reply', async () => {
    const { mcp, show } = world;
    await show(`<canvas width="1200" height="2000"></canvas><script>
      const noise = new ImageData(1200, 2000);
      noise.data.set(noise.data.map((_, index) => (index % 4 === 3 ? 255 : Math.random() * 256)));
      document.querySelector('canvas').getContext('2d').putImageData(noise, 0, 0);
    </script>`);

    const { isError, text, image } = await mcp.try('browser_screenshot', { full_page: true, inline: true });

    assert.ok(!isError, text);
    assert.ok(savedShot(mcp, text).bytes.length > 5 * MIB);
    assert.match(text, /too large/);
    assert.equal(image, undefined);
  });
});

describe('the sweep of screenshots', () => {
  const connect = useMcp();

  /** Puts a file of that age in the workspace, and returns its bare name. */
  function plant(mcp, name, minutes) {
    const time = Date.now() / 1000 - minutes * 60;
    fs.utimesSync(mcp.write(name, ''), time, time);
    return path.basename(name);
  }

  const shotsOf = (mcp) => fs.readdirSync(mcp.path('browser-shots')).sort();

  it('removes those over 30 minutes old, with no browser, and no other file', async () => {
    const mcp = await connect({ flags: ['--idle', '6'] });
    await mcp.pages();

    const kept = [plant(mcp, 'browser-shots/mine.png', 90), plant(mcp, 'browser-shots/shot-2.png', 25)];
    plant(mcp, 'shot-3.png', 90);
    plant(mcp, 'browser-shots/shot-1.png', 31);

    await assertBecomes(() => shotsOf(mcp), kept);
    assert.ok(fs.existsSync(mcp.path('shot-3.png')));
    assert.equal((await mcp.status()).browser_pid, undefined);
  });

  it('keeps the newest 200', async () => {
    const mcp = await connect({ flags: ['--idle', '6'] });
    const older = times(210, (index) => plant(mcp, `browser-shots/shot-${1000 - index}.png`, 1 + index / 10));

    const { file } = savedShot(mcp, await mcp.call('browser_screenshot'));

    assert.match(path.relative(mcp.workspace, file), /^browser-shots\/shot-.+\.png$/);
    await assertBecomes(() => shotsOf(mcp), [path.basename(file), ...older.slice(0, 199)].sort());
  });
});
