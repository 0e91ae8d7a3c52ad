import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { Agent } from '../harness/agent.js';
import { LAUNCHING } from '../harness/chromium.js';
import { filesHolding, scratchDir } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { useMcp, useSites } from '../harness/mcp.js';
import { Club, usePanels } from '../harness/panel.js';
import { assertRefusal, assertStatus, isAlive, output, run, start } from '../harness/programs.js';
import { cookie, valuesOf } from '../harness/state.js';
import { waitFor } from '../harness/wait.js';

const PASSWORD = 'made-up-open-sesame';
const SAVED = /^saved:\nSITE .*\nclub\.test +1 +1 +0 +1 session\n$/;

/** An X server of the test's own: {env, xdotool(...args), window(title)}. */
async function startDisplay(test) {
  const server = start('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1280x800x24'], {
    timeoutMs: 0,
  });
  test.after(() => server.kill('SIGTERM') && server.ended);
  const [, number] = await waitFor('a display', () => /^(\d+)\n/.exec(server.output.stdout));
  const env = { DISPLAY: `:${number}` };
  const search = async (title) => (await run('xdotool', ['search', '--onlyvisible', '--name', title], { env })).stdout;
  return {
    env,
    xdotool: (...args) => output('xdotool', args, { env }),
    window: (title) => waitFor(`a window called ${title}`, async () => (await search(title)).trim()),
  };
}

describe('cdp-agent login', () => {
  const open = usePanels();
  const connect = useMcp();
  const service = useStack();
  const world = useSites();

  /** Starts it, and waits for its instructions. `end()` gives what it printed, once it has left nothing behind. */
  async function begin(url, { env, dir, flags = [] } = {}) {
    const tmp = scratchDir();
    const agent = new Agent({ api: service.api, browser: {}, dir, env: { TMPDIR: tmp, ...env } });
    const login = agent.start('login', ...LAUNCHING, ...flags, url);
    await waitFor('its instructions', () => login.output.stderr.includes('log in') || !isAlive(login.pid));
    return {
      ...login,
      panelUrl: /http:\S+#\w+/.exec(login.output.stderr)?.[0],
      async end() {
        const { stdout, stderr } = assertStatus(await login.ended, 0);
        assert.deepEqual(fs.readdirSync(tmp), []);
        assert.deepEqual(filesHolding(path.dirname(agent.dir), PASSWORD, Club.MEMBERSHIP), []);
        assert.ok(!(stdout + stderr).includes(PASSWORD));
        return stdout;
      },
    };
  }

  async function logInThrough(panelUrl, club) {
    const panel = await open(panelUrl);
    await panel.showing('Sign in');
    await club.enterField(() => panel.clickAt(200, 200));
    await panel.page.keyboard.type(`${PASSWORD}\n`);
    await panel.showing('Welcome');
    return panel;
  }

  const titleInNewTask = async (url) => (await connect({ api: service.api })).visit(url);

  it('opens the panel where there is no display, and Done lists what is new', async () => {
    const club = new Club(world.sites, PASSWORD);
    await service.api.commit({ cookies: [cookie('earlier', 'login', { domain: 'a.test' })] });
    const login = await begin(club.url);
    const panel = await logInThrough(login.panelUrl, club);

    await panel.button('Done').click();

    assert.match(await login.end(), SAVED);
    await panel.says('You can close this page');
    assert.equal(await titleInNewTask(club.url), 'Welcome');
  });

  it('tells the person while their login is not stored, and takes Done only once it is', async () => {
    const club = new Club(world.sites, PASSWORD);
    const login = await begin(club.url);

    const panel = await service.stack.without('nginx', async () => {
      const opened = await logInThrough(login.panelUrl, club);
      await opened.button('Done').click();
      await opened.page.getByText('Your login is not saved yet').waitFor();
      await opened.page.getByText('New logins are not saved yet').waitFor();
      return opened;
    });
    await panel.button('Done').click();

    assert.match(await login.end(), SAVED);
    await panel.says('You can close this page');
    assert.equal(await panel.page.getByText('not saved yet').count(), 0);
  });

  it('does not let a read-only token pass for saving', async () => {
    const club = new Club(world.sites, PASSWORD);
    const login = await begin(club.url, { env: { AUTHSTATE_RUN_TOKEN: await service.api.runToken({ read_only: true }) } });
    const panel = await logInThrough(login.panelUrl, club);

    await panel.button('Done').click();
    await panel.page.getByText('token is read-only').waitFor();
    login.kill('SIGINT');

    assert.match(assertStatus(await login.ended, 1).stderr, /nothing was saved, because the token is read-only/);
  });

  it('commits at Ctrl-C, beside a task that has the work folder and that gets the login', async () => {
    const club = new Club(world.sites, PASSWORD);
    const task = await connect({ api: service.api });
    assert.equal(await task.visit(club.url), 'Sign in');
    const login = await begin(club.url, { dir: task.dir, flags: ['--json'] });
    await logInThrough(login.panelUrl, club);

    login.kill('SIGINT');

    const { sites } = JSON.parse(assertStatus(await login.ended, 0).stdout);
    assert.deepEqual(
      sites.map(({ site, cookies }) => [site, cookies]),
      [['club.test', 1]],
    );
    assert.equal(await task.visit(club.url), 'Welcome');
  });

  it('opens a window with no debugging port, and commits when it is closed', async (test) => {
    const club = new Club(world.sites, PASSWORD);
    const { env, xdotool, window } = await startDisplay(test);
    await service.api.commit({ cookies: [cookie('earlier', 'login', { domain: 'a.test', expires: -1 })] });
    const login = await begin(club.url, { env });
    const id = await window('^Sign in');
    const commandLine = fs.readFileSync(`/proc/${(await xdotool('getwindowpid', id)).trim()}/cmdline`, 'utf8');

    await xdotool('windowfocus', '--sync', id);
    await club.enterField(() => xdotool('mousemove', '--window', id, '600', '500', 'click', '1'));
    await xdotool('type', `${PASSWORD}\n`);
    await window('^Welcome');
    await xdotool('key', 'ctrl+shift+w');

    assert.match(await login.end(), SAVED);
    assert.equal(login.panelUrl, undefined);
    assert.match(commandLine, /--remote-debugging-pipe/);
    assert.doesNotMatch(commandLine, /--remote-debugging-port|--headless/);
    assert.deepEqual(Object.keys(valuesOf((await service.api.snapshot()).state.cookies)).sort(), ['earlier', 'member']);
    assert.equal(await titleInNewTask(club.url), 'Welcome');
  });

  it('says so if nothing was saved, and refuses a wrong call before it starts a browser', async () => {
    const agent = new Agent({ api: service.api, browser: {} });
    const login = await begin(world.page(''));

    login.kill('SIGTERM');

    assert.equal(await login.end(), 'there was no new login to save\n');
    for (const args of [[], ['chrome://version'], ['file:///'], ['a.test', 'b.test']]) {
      assertRefusal(await agent.try('login', ...LAUNCHING, ...args), 2, /one http or https address/);
    }
    assertRefusal(await agent.with({ api: null }).try('login', ...LAUNCHING, 'a.test'), 2, /--url/);
  });
});
