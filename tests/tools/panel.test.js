import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTools } from '../harness/mcp.js';
import { panelUrlIn, usePanels } from '../harness/panel.js';
import { assertBecomes, waitFor } from '../harness/wait.js';

const FIELD = `<textarea style="position: absolute; left: 100px; top: 100px; width: 300px; height: 100px"></textarea>`;

function coloured(title, colour, rest = '') {
  return `<meta charset="utf-8"><title>${title}</title><body style="background: ${colour}">${rest}`;
}

describe('the panel', () => {
  const open = usePanels();
  const world = useTools({ flags: ['--panel'] });
  const openPanel = async (options) => open(await panelUrlIn(world.mcp.dir), options);

  /** A panel that shows a new page in a session of its own. */
  async function watching(html, options) {
    await world.mcp.call('browser_close');
    await world.show(coloured('Watched', 'red', html));
    const panel = await openPanel(options);
    await panel.showsColour('red');
    return panel;
  }

  async function holding(html, options) {
    const panel = await watching(html, options);
    await panel.takeOver();
    return panel;
  }

  /** Hands back, and waits for an expression to have a value in the page. */
  async function assertLeft(panel, expression, expected) {
    await panel.handBack();
    await world.mcp.call('browser_snapshot');
    await assertBecomes(async () => JSON.parse(await world.mcp.evaluate(`[${expression}]`))[0], expected);
  }

  it('is open before the first call, and starts no browser', async () => {
    const panel = await openPanel();

    await panel.says('Nothing to watch yet');

    assert.equal((await world.mcp.status()).browser_connected, false);
  });

  it("follows the session's current page, and leaves the page as it was", async () => {
    const panel = await watching();

    await world.mcp.evaluate(`document.body.style.background = 'lime'`);
    await panel.showsColour('lime');
    await world.mcp.call('browser_new_page', { url: world.page(coloured('Second', 'blue'), 'b.test') });
    await panel.showsColour('blue');
    await assertBecomes(() => panel.items('tabs'), ['Watched', 'Second']);

    await panel.button('Watched').click();
    await panel.showsColour('lime');
    assert.equal((await world.mcp.pages()).find(({ current }) => current).title, 'Second');
    await panel.button('Follow the agent').click();
    await panel.showsColour('blue');

    await world.mcp.call('browser_switch_page', { index: 0 });
    await panel.showsColour('lime');
    await world.mcp.call('browser_switch_page', { index: 1 });
    await panel.page.goto('about:blank');
    assert.equal(
      await world.mcp.evaluate('`${innerWidth} ${innerHeight} ${document.hasFocus()} ${document.visibilityState}`'),
      '1280 800 true visible',
    );
  });

  it('shows what pages and models write as text', async () => {
    const hostile = '<img src=x onerror=alert(1)><b>bold</b>';
    const panel = await watching(`<a download="${hostile}.txt" href="data:,four">Save</a>`);

    await world.mcp.evaluate(`document.title = '${hostile}'`);
    await world.mcp.call('browser_session', { action: 'rename', name: hostile });
    await world.mcp.call('browser_click', { selector: 'a' });
    await world.mcp.try('browser_evaluate', { expression: `alert('${hostile}')` });

    await assertBecomes(() => panel.items('tabs'), [hostile]);
    await assertBecomes(() => panel.items('stages'), [`${hostile} Agent 1 tab · ${hostile}`]);
    await assertBecomes(() => panel.page.locator('#dialog-message').textContent(), hostile);
    await waitFor('the download', async () =>
      /onerror.*\.txt 4 bytes · completed$/.test(await panel.items('downloads')),
    );
    assert.equal(await panel.page.locator('main :is(img, b)').count(), 0);
  });

  it('passes on keys, shortcuts, composed text and pastes, and lets the keyboard out', async () => {
    const listen = `<script>drafts = []; addEventListener('compositionupdate', ({ data }) => drafts.push(data))</script>`;
    const panel = await holding(FIELD + listen);
    const { keyboard } = panel.page;

    await panel.clickAt(200, 150);
    await keyboard.type('wrong');
    await keyboard.press('Control+a');
    await keyboard.type('Ab!x');
    await keyboard.press('Backspace');
    await keyboard.press('Enter');
    await keyboard.type('é');
    await panel.compose(['ni', 'nihao'], '你好');
    await panel.paste('שלום 🙂');
    await keyboard.press('Escape');
    await keyboard.press('Escape');

    assert.equal(await panel.page.evaluate(() => document.activeElement.textContent), 'Hand back');
    assert.equal(await panel.page.locator('#keyboard').inputValue(), '');
    await assertLeft(panel, `[document.querySelector('textarea').value, drafts.slice(0, 2)]`, [
      'Ab!\né你好שלום 🙂',
      ['ni', 'nihao'],
    ]);
  });

  it('loses no key behind a click into a frame of another site', async () => {
    const inner = world.page(
      coloured('Inner', 'red', `<input style="height: 90vh" oninput="parent.postMessage(value, '*')">`),
      'b.test',
    );
    const panel = await holding(`<style>body { background: lime !important }</style>
      <iframe src="${inner}" width="1000" height="700"></iframe><script>onmessage = ({ data }) => (got = data)</script>`);

    await panel.clickAt(50, 50);
    await panel.page.keyboard.type('abc');

    await assertLeft(panel, 'window.got', 'abc');
  });

  it('passes on clicks, drags and the wheel, at any size', async () => {
    const listen = `<div style="height: 5000px"></div><script>seen = [];
      for (const type of ['dblclick', 'contextmenu', 'mouseup']) addEventListener(type, (event) => {
        event.preventDefault();
        seen.push([type, Math.round(event.x / 20) * 20, Math.round(event.y / 20) * 20].join(' '));
      })</script>`;
    const panel = await holding(listen, { viewport: { width: 420, height: 800 } });
    const { mouse } = panel.page;

    await panel.clickAt(1000, 600, { clickCount: 2 });
    await mouse.down();
    await mouse.move(...(await panel.locate(200, 300)));
    await mouse.up();
    await mouse.down({ button: 'right' });
    await mouse.wheel(0, 300);

    await assertLeft(panel, '[seen.slice(2, 5), scrollY]', [
      ['dblclick 1000 600', 'mouseup 200 300', 'contextmenu 200 300'],
      300,
    ]);
  });

  it('has an address bar, which opens only http and https', async () => {
    const panel = await holding();
    const address = panel.page.getByRole('textbox', { name: 'Address' });
    const next = world.page(coloured('Next', 'blue'), 'b.test');
    const visits = () => world.sites.requests.filter(({ host, path }) => next === `http://${host}${path}`).length;

    for (const url of ['chrome://version', `file://${world.mcp.write('own.html', '')}`, next]) {
      await address.fill(url);
      await address.press('Enter');
      if (url !== next) await panel.page.getByText('Only http and https addresses').waitFor();
    }
    await panel.showsColour('blue');
    await panel.button('Reload').click();
    await assertBecomes(visits, 2);
    await panel.button('Back').click();
    await panel.showsColour('red');
    await panel.button('Forward').click();
    await panel.showsColour('blue');

    await assertBecomes(() => address.inputValue(), next);
    await assertLeft(panel, 'document.title', 'Next');
  });

  it('brings a popup to the front while the user holds the session', async () => {
    const popup = world.page(coloured('Popup', 'blue'), 'b.test');
    const panel = await holding(`<script>onclick = () => open('${popup}')</script>`);

    await panel.clickAt(200, 150);
    await panel.showsColour('blue');
    await panel.button('Close this tab').click();

    await panel.showsColour('red');
    await assertBecomes(() => panel.items('tabs'), ['Watched']);
    await panel.handBack();
  });

  it('lets the holder answer dialogs, also one that opened before the panel did', async () => {
    await world.mcp.call('browser_close');
    await world.show(`<button onclick="answers = [confirm('Go on?'), prompt('Which?', 'this')]">Ask</button>`);
    await world.mcp.call('browser_click', { selector: 'button' });
    const panel = await openPanel();
    const dialog = panel.page.getByRole('alertdialog');

    await dialog.getByText('Go on?').waitFor();
    await dialog.getByText('Take over to answer.').waitFor();
    await panel.takeOver();
    await panel.button('Cancel').click();
    await dialog.getByText('Which?').waitFor();
    await dialog.getByRole('textbox').fill('另一个');
    await panel.page.keyboard.press('Enter');
    await dialog.waitFor({ state: 'hidden' });

    await assertLeft(panel, 'answers', [false, '另一个']);
  });

  it("holds one session at a time, and keeps a released session's tab", async () => {
    const panel = await holding();
    const [first] = await world.mcp.sessions();

    await world.mcp.newSession('Other');
    await world.show(coloured('Kept', 'blue'));
    await world.mcp.refuse(/user/, 'browser_snapshot', { session: first });
    await panel.handBack();
    await world.mcp.call('browser_session', { action: 'release' });
    await panel.page.getByRole('button', { name: /^Browser tabs/ }).click();

    const picture = await panel.showing('Kept');
    await panel.showsColour('blue');
    assert.deepEqual(await picture.evaluate(({ width, height }) => [width, height]), [1280, 800]);
  });
});
