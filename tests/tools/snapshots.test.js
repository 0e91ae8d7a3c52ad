import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { refIn, useTools } from '../harness/mcp.js';

// Its button reports what was typed, and whether the click was a real one.
const WIDGET = `<input aria-label="Code">
  <button onclick="this.textContent = 'Sent ' + this.previousElementSibling.value + ' ' + event.isTrusted">Send</button>`;

function shadow(mode, html) {
  return `<div><template shadowrootmode="${mode}">${html}</template></div>`;
}

describe('snapshots and refs', () => {
  const world = useTools();

  it('keep empty cells and labels apart, and mark what cannot be used', async () => {
    await world.show(`<table><tr><td><td>5<tr><td>Ann<td></table><p><label>Agree</label><label>Date</label>
      <p><select><option>Red<option disabled>Blue</select><input readonly><input id="pin" maxlength="4" value="1">`);

    const snapshot = await world.mcp.call('browser_snapshot');

    for (const part of ['text: | 5\n', 'text: Ann |\n', 'text: Agree Date\n', '"Blue" [disabled]', '[read-only]']) {
      assert.ok(snapshot.includes(part), `no ${part} in ${snapshot}`);
    }
    await world.mcp.refuse(/at most 4/, 'browser_fill', { selector: '#pin', text: '123456' });
    assert.equal(await world.mcp.evaluate('pin.value'), '1');
  });

  const frame = (html, host) =>
    `<iframe style="margin: 40px; border: 9px solid" width="600" height="400" src="${world.page(html, host)}"></iframe>`;

  const PLACES = {
    'a frame of the same site': () => frame(WIDGET, 'a.test'),
    'a cross-site frame': () => frame(WIDGET, 'b.test'),
    'a cross-site frame within another': () => frame(frame(WIDGET, 'c.test'), 'b.test'),
    'a cross-site frame below the fold': () => `<div style="height: 3000px"></div>${frame(WIDGET, 'b.test')}`,
    'an open shadow root': () => shadow('open', WIDGET),
    'a closed shadow root': () => shadow('closed', WIDGET),
    'a closed shadow root in a cross-site frame': () => frame(shadow('closed', WIDGET), 'b.test'),
    'a cross-site frame in a closed shadow root': () => shadow('closed', frame(WIDGET, 'b.test')),
  };

  for (const [place, html] of Object.entries(PLACES)) {
    it(`reads, fills and clicks in ${place}`, async () => {
      const { mcp, show } = world;
      await show(html());

      const snapshot = await mcp.call('browser_snapshot');
      await mcp.call('browser_fill', { ref: refIn(snapshot, 'textbox', 'Code'), text: '42' });
      await mcp.call('browser_click_ref', { ref: refIn(snapshot, 'button', 'Send') });

      await mcp.call('browser_wait', { text: 'Sent 42' });
      assert.match(await mcp.call('browser_snapshot_refs'), /- button "Sent 42 true"/);
    });
  }

  it('leaves out what is hidden, and a typed password', async () => {
    const { mcp, show } = world;
    await show(`<p>Shown</p><p hidden>Unseen</p><button style="visibility: hidden">Unseen</button>
      <input type="password" aria-label="Password">`);

    const reply = await mcp.call('browser_fill', { selector: 'input', text: 'made-up-password' });
    const snapshot = await mcp.call('browser_snapshot');

    assert.match(snapshot, /Shown/);
    assert.doesNotMatch(reply + snapshot, /Unseen|made-up-password/);
  });

  it('gives only the matching lines to find', async () => {
    const { mcp, show } = world;
    await show('<button>Apples</button><button>Pears</button>');

    const found = await mcp.call('browser_snapshot', { find: 'Pears' });

    assert.match(found, /- button "Pears" \[ref=e\d+\]/);
    assert.doesNotMatch(found, /Apples/);
  });

  for (const host of ['a.test', 'b.test']) {
    it(`refuses a ref after going to a page of ${host} with a button of the same name`, async () => {
      const { mcp, show, page } = world;
      const html = `<title>untouched</title><button onclick="document.title = 'clicked'">Delete</button>`;
      await show(html);
      const ref = await mcp.ref('button', 'Delete');

      await mcp.visit(page(html, host));
      assert.notEqual(await mcp.ref('button', 'Delete'), ref);

      await mcp.refuse(/snapshot/, 'browser_click_ref', { ref });
      assert.equal(await mcp.evaluate('document.title'), 'untouched');
    });
  }

  it('refuses the ref of an element that was replaced, and one that never was', async () => {
    const { mcp, show } = world;
    await show('<button>Delete</button>');
    const ref = await mcp.ref('button', 'Delete');

    await mcp.evaluate('document.body.innerHTML += ""');

    await mcp.refuse(/snapshot/, 'browser_click_ref', { ref });
    await mcp.refuse(/snapshot/, 'browser_click_ref', { ref: 'e999999' });
  });

  it('drops the refs on switching pages', async () => {
    const { mcp, show, page } = world;
    await show('<button>Delete</button>');
    await mcp.call('browser_new_page', { url: page('<button>Delete</button>') });
    const ref = await mcp.ref('button', 'Delete');

    await mcp.call('browser_switch_page', { index: 0 });

    await mcp.refuse(/snapshot/, 'browser_click_ref', { ref });
    await mcp.call('browser_close_page', { index: 1 });
  });

  it('works on a page that has replaced the built-in functions', async () => {
    const { mcp, show } = world;
    await show(`${WIDGET}<script>
      JSON.stringify = Array.prototype.map = Element.prototype.getBoundingClientRect = document.querySelector = null;
    </script>`);

    await mcp.call('browser_fill', { selector: 'input', text: '42' });
    await mcp.call('browser_click', { selector: 'button' });

    assert.match(await mcp.call('browser_snapshot'), /Sent 42 true/);
  });
});
