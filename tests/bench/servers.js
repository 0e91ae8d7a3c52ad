// The browser MCP servers that are compared, each attached to a Chromium and driven by the official client.
//
// Each gives `call(name, args)`, which must succeed and gives {text, image}; `pids()`, its processes without the
// browser's; `stop()`; `refIn(snapshot, role, name)`; and one function for each step.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { peerAgentBrowser, startAgentBrowser } from '../harness/agent-browser.js';
import { scratchDir } from '../harness/files.js';
import { Mcp, allEnded, connectTo, refIn } from '../harness/mcp.js';
import { cleanEnv } from '../harness/programs.js';
import { times } from '../harness/state.js';

export const VIEWPORT = { width: 1280, height: 800 };

// Before each call, as a model would leave. Otherwise a server that waits after a call hands its next a page at rest,
// and one that does not hands it a page that is still being drawn.
export const THINKING_MS = 100;

/** Settings for an Mcp. */
export function everyGuard() {
  const secrets = path.join(scratchDir(), 'secrets');
  fs.writeFileSync(secrets, times(20, (index) => `made-up-secret-${index}`).join('\n'));
  const asking = ['--submit', '--download', '--upload'].flatMap((flag) => [flag, 'ask']);
  return { hosts: '.a.test,docs.test,127.0.0.1,localhost', flags: [...asking, '--deny', 'browser_upload', '--secrets', secrets] };
}

const NO_REPORTING = {
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  DO_NOT_TRACK: '1',
};

const here = (file) => fileURLToPath(new URL(file, import.meta.url));

async function connect(server) {
  const { client, send, pid } = await connectTo(server);
  async function call(name, args) {
    const { content, isError } = await send(name, args);
    const [text, image] = ['text', 'image'].map((type) => content.find((block) => block.type === type));
    assert.ok(!isError, `${name} failed: ${text?.text}`);
    return { text: text.text, image };
  }
  return { client, call, pid, pids: () => [pid], stop: () => client.close() };
}

function peer(command, args, env) {
  const cwd = scratchDir();
  return { command, args, cwd, env: cleanEnv({ HOME: cwd, TMPDIR: cwd, ...NO_REPORTING, ...env }) };
}

/** For a peer whose snapshots give a ref as the first group of `pattern`. */
function refsLike(pattern) {
  return (snapshot, role, name) =>
    pattern.exec(snapshot.split('\n').find((line) => line.includes(`${role} "${name}"`)))[1];
}

/** For a server with no tool for that. */
async function resizeWindows(browser) {
  await browser.attach();
  for (const targetId of await browser.targets('page')) {
    const { windowId } = await browser.send('Browser.getWindowForTarget', { targetId });
    await browser.send('Browser.setContentsSize', { windowId, ...VIEWPORT });
  }
  await browser.detach();
}

export const SERVERS = {
  async 'cdp-agent'(browser, api) {
    const mcp = new Mcp({ api, browser, ...everyGuard() });
    const link = await connect(mcp.server);
    await link.call('browser_navigate', { url: 'about:blank' });
    await resizeWindows(browser);
    const pids = async () => [link.pid, (await mcp.status()).pid];
    return {
      ...link,
      pids,
      refIn,
      stop: async () => allEnded(await pids().finally(link.stop)),
      navigate: (url) => link.call('browser_navigate', { url }),
      snapshot: () => link.call('browser_snapshot', {}),
      click: (ref) => link.call('browser_click_ref', { ref }),
      fill: (ref, text) => link.call('browser_fill', { ref, text }),
      evaluate: (expression) => link.call('browser_evaluate', { expression }),
      screenshot: () => link.call('browser_screenshot', { inline: true }),
    };
  },

  async 'Playwright MCP'(browser) {
    const cli = here('../../node_modules/@playwright/mcp/cli.js');
    const link = await connect(peer(process.execPath, [cli, '--cdp-endpoint', browser.url]));
    await link.call('browser_resize', VIEWPORT);
    return {
      ...link,
      refIn: refsLike(/ref=(\w+)/),
      navigate: (url) => link.call('browser_navigate', { url }),
      snapshot: () => link.call('browser_snapshot', {}),
      click: (target) => link.call('browser_click', { target }),
      fill: (target, text) => link.call('browser_type', { target, text }),
      evaluate: (expression) => link.call('browser_evaluate', { function: `() => ${expression}` }),
      screenshot: () => link.call('browser_take_screenshot', { type: 'png', scale: 'css' }),
    };
  },

  async 'chrome-devtools-mcp'(browser) {
    const cli = here('../peers/node_modules/chrome-devtools-mcp/out/Default/gen/src/bin/chrome-devtools-mcp.js');
    const args = [cli, '--browser-url', browser.url, '--no-usage-statistics', '--no-performance-crux'];
    const link = await connect(peer(process.execPath, args));
    const pageId = Number(/^(\d+): /m.exec((await link.call('list_pages', {})).text)[1]);
    const onPage = (name, members) => link.call(name, { pageId, ...members });
    await onPage('resize_page', VIEWPORT);
    return {
      ...link,
      refIn: refsLike(/uid=(\w+)/),
      navigate: (url) => onPage('navigate_page', { type: 'url', url }),
      snapshot: () => onPage('take_snapshot'),
      click: (uid) => onPage('click', { uid }),
      fill: (uid, value) => onPage('fill', { uid, value }),
      evaluate: (expression) => onPage('evaluate_script', { function: `() => ${expression}` }),
      screenshot: () => onPage('take_screenshot', { format: 'png' }),
    };
  },

  async 'agent-browser'(browser) {
    const program = peerAgentBrowser();
    const { command, env, daemon, stop } = await startAgentBrowser(browser, program);
    await command('set', 'viewport', `${VIEWPORT.width}`, `${VIEWPORT.height}`);
    const link = await connect(peer(program, ['mcp'], { ...env, AGENT_BROWSER_CDP: `${browser.port}` }));
    return {
      ...link,
      pids: () => [link.pid, daemon],
      stop: () => link.stop().then(stop),
      refIn: refsLike(/ref=(\w+)/),
      navigate: (url) => link.call('agent_browser_open', { url }),
      // By default it leaves out the page's text, which the others give.
      snapshot: () => link.call('agent_browser_snapshot', { interactive: false }),
      click: (ref) => link.call('agent_browser_click', { selector: `@${ref}` }),
      fill: (ref, text) => link.call('agent_browser_fill', { selector: `@${ref}`, text }),
      evaluate: (script) => link.call('agent_browser_eval', { script }),
      screenshot: () => link.call('agent_browser_screenshot', { format: 'png' }),
    };
  },
};
