// From a key press in the panel until the picture that shows its effect is on the panel's canvas.
import { setTimeout as pause } from 'node:timers/promises';
import { Chromium } from '../harness/chromium.js';
import { Mcp } from '../harness/mcp.js';
import { servePythonDocs } from '../harness/packaged.js';
import { Panel, panelUrlIn } from '../harness/panel.js';
import { residentMiB } from '../harness/programs.js';
import { Sites } from '../harness/sites.js';
import { Samples, printTable } from './figures.js';

// Between key presses, as in brisk typing.
const TYPING_MS = 120;

/** In the watched page: each key turns a patch in the middle from black to white, or back. */
function addPatch() {
  const patch = document.body.appendChild(document.createElement('div'));
  patch.style = 'position: fixed; inset: 45%; z-index: 9; background: black';
  addEventListener('keydown', () => (patch.style.background = patch.style.background === 'black' ? 'white' : 'black'));
}

/** In the panel: `nextDelay()` gives the milliseconds from the next key press to the picture with the other patch. */
function addStopwatch() {
  const canvas = document.querySelector('#picture');
  const context = canvas.getContext('2d');
  const isWhite = () => context.getImageData(canvas.width / 2, canvas.height / 2, 1, 1).data[0] > 127;
  let pressedAt;

  addEventListener('keydown', (event) => (pressedAt = event.timeStamp), true);
  window.nextDelay = () => {
    const before = isWhite();
    return new Promise((resolve) => {
      context.drawImage = (...args) => {
        Object.getPrototypeOf(context).drawImage.apply(context, args);
        if (isWhite() !== before) resolve(performance.now() - pressedAt);
      };
    });
  };
}

export async function measure({ short }) {
  const presses = short ? 5 : 100;
  const samples = new Samples();
  const [sites, docs, browser] = await Promise.all([Sites.start(), servePythonDocs(), Chromium.start()]);
  const mcp = await Mcp.connect({ flags: ['--panel'] });
  const panel = await Panel.open(browser, await panelUrlIn(mcp.dir));
  const pages = {
    'A small form': sites.serve(sites.origin(), { html: '<title>Form</title><label>Email <input></label>' }),
    'A page full of text': docs.largeUrl,
  };

  for (const [name, url] of Object.entries(pages)) {
    const title = await mcp.visit(url);
    await mcp.evaluate(`(${addPatch})()`);
    await panel.showing(title);
    await panel.takeOver();
    await panel.clickAt(640, 400);
    await panel.page.evaluate(addStopwatch);
    for (let press = 0; press < presses; press++) {
      await pause(TYPING_MS);
      await panel.page.evaluate(() => void (window.delay = window.nextDelay()));
      await panel.page.keyboard.press('x');
      samples.add(name, 'delay', await panel.page.evaluate(() => window.delay));
    }
    samples.add(name, 'memory', residentMiB((await mcp.status()).pid));
    await panel.handBack();
    await mcp.call('browser_snapshot');
  }
  await panel.close();
  await Promise.all([mcp.stop(), browser.kill(), docs.stop(), sites.stop()]);

  printTable(`Key press to picture at 1280×800: median (range) of ${presses}`, [
    ['Page', 'Milliseconds', "The hub's memory, MiB"],
    ...Object.keys(pages).map((name) => [
      name,
      samples.describe(name, 'delay'),
      samples.median(name, 'memory').toFixed(0),
    ]),
  ]);
}
