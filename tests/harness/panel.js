// The panel as a person sees it, in a browser of its own, and a site to log in to through it.
import assert from 'node:assert/strict';
import http from 'node:http';
import { text as readAll } from 'node:stream/consumers';
import { after, afterEach, before } from 'node:test';
import { Agent } from './agent.js';
import { Chromium } from './chromium.js';
import { waitFor } from './wait.js';

/** The address, with its token, of the panel of whatever resides in a work folder. */
export async function panelUrlIn(dir) {
  return (await new Agent({ api: null, browser: {}, dir }).run('status', '--panel')).panel_url;
}

/** A request to a panel with any headers and any path: {status, headers, body}, or {status, socket} if upgraded. */
export function requestFrom(url, path, { headers, method, body } = {}) {
  const { hostname, port } = new URL(url);
  return new Promise((resolve, reject) => {
    http
      .request({ hostname, port, path, headers, method, agent: false })
      .on('error', reject)
      .on('upgrade', (response, socket) => resolve({ status: response.statusCode, socket }))
      .on('response', async (response) => {
        resolve({
          status: response.statusCode,
          headers: response.headers,
          body: Buffer.concat(await response.toArray()),
        });
      })
      .end(body);
  });
}

/** One open copy of the panel's page. */
export class Panel {
  /** What the page has thrown, and what its policy has stopped. */
  faults = [];

  /** `browser` is a Chromium, and `options` are Playwright's for a context. */
  static async open(browser, url, options) {
    const panel = new Panel();
    panel.page = await (await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options })).newPage();
    panel.page.on('pageerror', (error) => panel.faults.push(error.message));
    panel.page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && panel.faults.push(line.text()));
    await panel.page.goto(url);
    return panel;
  }

  async close() {
    await this.page.context().close();
    assert.deepEqual(this.faults, []);
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  /** Waits for a heading. */
  says(name) {
    return this.page.getByRole('heading', { name }).waitFor();
  }

  /** The live view, once it has a picture of the page with this title. */
  async showing(title) {
    const picture = this.page.getByRole('img', { name: `Live view of ${title}`, exact: true });
    await picture.waitFor();
    return picture;
  }

  /** Waits until the middle of the picture is nearest to 'red', 'lime' or 'blue'. */
  showsColour(colour) {
    const channel = ['red', 'lime', 'blue'].indexOf(colour);
    return waitFor(`a ${colour} picture`, () =>
      this.page.locator('#picture').evaluate((canvas, wanted) => {
        const { data } = canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height / 2, 1, 1);
        return !canvas.hidden && [0, 1, 2].every((index) => data[index] > 127 === (index === wanted));
      }, channel),
    );
  }

  /** The texts of a list's items, by the list's id. */
  items(id) {
    return this.page
      .locator(`#${id} > li`)
      .evaluateAll((items) => items.map((item) => item.textContent.trim().replace(/\s+/g, ' ')));
  }

  async takeOver() {
    await this.button('Take over').click();
    await this.says('You are in control');
  }

  async handBack() {
    await this.button('Hand back').click();
    await this.says('The agent is in control');
  }

  /** Where a point of the watched page is in the panel. */
  locate(x, y) {
    return this.page.locator('#picture').evaluate(
      (canvas, point) => {
        const { left, top, width } = canvas.getBoundingClientRect();
        return [left + (point.x * width) / canvas.width, top + (point.y * width) / canvas.width];
      },
      { x, y },
    );
  }

  async clickAt(x, y, options) {
    await this.page.mouse.click(...(await this.locate(x, y)), options);
  }

  /** Types as an input method does: it shows each of `drafts`, and then settles on `text`. */
  async compose(drafts, text) {
    const session = await this.page.context().newCDPSession(this.page);
    for (const draft of drafts) {
      await session.send('Input.imeSetComposition', { text: draft, selectionStart: 0, selectionEnd: 0 });
    }
    await session.send('Input.insertText', { text });
    await session.detach();
  }

  async paste(text) {
    await this.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await this.page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
    await this.page.keyboard.press('Control+v');
  }
}

/** A browser for the tests of a `describe` block, and a function like Panel.open() whose pages close after each. */
export function usePanels() {
  const open = [];
  let browser;
  before(async () => {
    browser = await Chromium.start();
  });
  afterEach(() => Promise.all(open.splice(0).map((panel) => panel.close())));
  after(() => browser.kill());
  return async (url, options) => {
    const panel = await Panel.open(browser, url, options);
    open.push(panel);
    return panel;
  };
}

/** A site with one page, whose title is 'Sign in' until its form, whose field fills the window, has been sent the password, and then 'Welcome'. */
export class Club {
  static MEMBERSHIP = 'made-up-membership-4f9c2e7a1b';

  #clicks = 0;

  constructor(sites, password) {
    const clicked = sites.serve(sites.origin('club.test'), () => ({ body: `${++this.#clicks}` }));
    const cookie = `member=${Club.MEMBERSHIP}`;
    const form = `<title>Sign in</title><form method="post" onclick="fetch('${clicked}')">
      <input type="password" name="password" aria-label="Password" style="width: 95vw; height: 95vh"></form>`;

    this.url = sites.serve(sites.origin('club.test'), async (request) => {
      const given = new URLSearchParams(await readAll(request)).get('password');
      if (given === password) return { status: 303, headers: { 'Set-Cookie': cookie, Location: this.url } };
      const welcome = `<title>Welcome</title><script>localStorage.seen = 'yes'</script>`;
      return { html: `<meta charset="utf-8">${request.headers.cookie === cookie ? welcome : form}` };
    });
  }

  /** Repeats `click` until it reaches the field. A page takes no input before it is first drawn. */
  enterField(click) {
    return waitFor('a click on the field', () => click().then(() => this.#clicks));
  }
}
