import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { reasonsIn } from '../harness/agent.js';
import { contentsOf, filesHolding, filesUnder, modeOf, readText, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { isRoot, output } from '../harness/programs.js';
import { cookie, session, times } from '../harness/state.js';

const [STORED, ROTATED] = ['stored-secret', 'rotated-secret'];

describe('the work folder', () => {
  const world = useTasks();

  /** A task that has exported a rotation of its one cookie, and not committed it. */
  async function taskWithWork(...exportArgs) {
    const task = await world.begunTask(session(STORED));
    await task.browser.setCookies(cookie('sid', ROTATED));
    await task.agent.run('export', ...exportArgs);
    return task;
  }

  async function assertCommitRefused(agent, pattern) {
    const before = [contentsOf(agent.dir), await world.api.snapshot()];
    await agent.refuse(pattern, 'commit');
    assert.deepEqual([contentsOf(agent.dir), await world.api.snapshot()], before);
  }

  function editEveryFile(agent, edit) {
    for (const file of filesUnder(agent.dir)) fs.writeFileSync(file, edit(readText(file)));
  }

  it('is private whatever the umask, and ignores itself in git', async (t) => {
    const umask = process.umask(0);
    t.after(() => process.umask(umask));

    const { agent } = await taskWithWork('--final');

    assert.equal(modeOf(agent.dir), 0o700);
    for (const file of filesUnder(agent.dir)) assert.equal(modeOf(file), 0o600, file);
    assert.match(readText(agent.path('.gitignore')), /^\*$/m);
  });

  it('holds the snapshot and the working state, and no token', async () => {
    const { agent } = await taskWithWork('--final');

    assert.deepEqual(agent.read('base.json').state, (await world.api.snapshot()).state);
    for (const name of ['working.json', 'final.json']) assert.equal(agent.read(name).state.cookies[0].value, ROTATED);
    assert.deepEqual(filesHolding(agent.dir, world.api.token), []);
  });

  it('is the one that --dir names, made with its parents', async () => {
    const { agent } = await world.newTask();
    const dir = path.join(scratchDir(), 'a new', 'folder');

    await agent.run('stage', '--dir', dir);

    assert.deepEqual([fs.existsSync(path.join(dir, 'base.json')), fs.existsSync(agent.dir)], [true, false]);
  });

  for (const [args, outcome] of [
    [['commit'], 'no_files'],
    [['clear'], 'no_files'],
    [['clear', '--site', 'a.test'], 'unchanged'],
  ]) {
    it(`holds no login after ${args.join(' ')}`, async () => {
      const { agent } = await taskWithWork('--final');

      await agent.run(...args);

      assert.deepEqual(filesHolding(agent.dir, STORED, ROTATED), []);
      assert.equal((await agent.run('commit')).outcome, outcome);
    });
  }

  it('is committed from working.json when that is newer than final.json', async () => {
    const { agent, browser } = await taskWithWork('--final');
    await agent.toolCall(() => browser.setCookies(cookie('sid', 'newest')));

    await agent.run('commit');

    assert.deepEqual(await world.api.cookies(), { sid: 'newest' });
  });

  it('carries on after commit --keep, and sends no change twice', async () => {
    const { api } = world;
    const { agent, browser } = await taskWithWork();
    await agent.run('commit', '--keep');
    assert.deepEqual(await api.cookies(), { sid: ROTATED });
    await api.commit(session('from-elsewhere'));

    await browser.setCookies(cookie('theme', 'dark'));

    assert.equal((await agent.finish()).changes, 1);
    assert.deepEqual(await api.cookies(), { sid: 'from-elsewhere', theme: 'dark' });
  });

  it('lets a value that commit --keep has sent be deleted afterwards', async () => {
    const { agent, browser } = await taskWithWork();
    await agent.run('commit', '--keep');

    await browser.deleteCookies(cookie('sid', ROTATED));
    await agent.finish();

    assert.deepEqual(await world.api.cookies(), {});
  });

  it('is not staged over uncommitted work, except with --discard', async () => {
    const { agent } = await taskWithWork();
    const before = contentsOf(agent.dir);

    await agent.refuse(/--discard/, 'stage');
    assert.deepEqual(contentsOf(agent.dir), before);

    await agent.run('stage', '--discard');
    assert.deepEqual(filesHolding(agent.dir, ROTATED), []);
  });

  it('is staged again when it holds no change', async () => {
    const { agent } = await world.begunTask(session(STORED));
    const { version } = await world.api.commit(session(ROTATED));

    assert.deepEqual(await agent.run('stage'), { version });
  });

  it('holds only the sites of stage --site, and the others stay in the store', async () => {
    const { api, sites } = world;
    const { agent, browser } = await world.newTask();
    const storage = { [sites.origin('www.a.test')]: { token: '1' }, [sites.origin('nota.test')]: { token: STORED } };
    await api.commit({
      cookies: [cookie('sid', '1', { domain: '.a.test' }), cookie('other', STORED, { domain: 'nota.test' })],
      local_storage: storage,
    });

    await agent.run('stage', '--site', 'a.test');
    assert.deepEqual(filesHolding(agent.dir, STORED), []);
    assert.equal((await agent.run('inject')).storage_keys, 1);
    assert.deepEqual(await browser.cookies(), { sid: '1' });
    await browser.open(sites.origin('nota.test'));

    await agent.finishUnchanged();
  });

  it('changes only the sites of commit --site', async () => {
    const { agent, browser } = await taskWithWork();
    await browser.setCookies(cookie('planted', '1', { domain: 'b.test' }));

    assert.deepEqual(reasonsIn(await agent.finish('--site', 'a.test')), { planted: 'site_not_allowed' });

    assert.deepEqual(await world.api.cookies(), { sid: ROTATED });
  });

  it("keeps the other sites' work through clear --site", async () => {
    const { agent, browser } = await taskWithWork();
    await agent.toolCall(() => browser.setCookies(cookie('other', '1', { domain: 'b.test' })));

    await agent.run('clear', '--site', 'a.test');

    await agent.finish();
    assert.deepEqual([await world.api.cookies(), await browser.cookies()], [{ other: '1' }, { other: '1' }]);
  });

  it("belongs to the task's user after stage --owner, and still does after commit --keep", async () => {
    const { agent, browser } = await world.newTask();
    const owner = isRoot ? '12345:23456' : `${process.getuid()}:${process.getgid()}`;
    const owners = () =>
      new Set(
        [agent.dir, ...filesUnder(agent.dir)].map((file) => fs.statSync(file)).map(({ uid, gid }) => `${uid}:${gid}`),
      );

    await agent.run('stage', '--owner', owner);
    assert.deepEqual(owners(), new Set([owner]));

    await agent.toolCall(() => browser.setCookies(cookie('sid', '1')));
    await output('chown', ['-R', owner, agent.dir]);
    assert.equal((await agent.run('commit', '--keep')).outcome, 'committed');
    assert.deepEqual(owners(), new Set([owner]));
  });

  it('is changed by one command at a time', async () => {
    const { agent, browser } = await world.newTask();
    await world.api.commit({ local_storage: world.sites.storageOfMany(3, { token: '1' }) });
    await agent.run('stage');

    const reports = await Promise.all(times(6, (index) => agent.run(index % 2 ? 'heal' : 'export')));

    assert.equal(reports.filter(({ injected }) => injected).length, 1);
    assert.deepEqual(await browser.storage(world.sites.origin('site0.test')), { token: '1' });
    await agent.finishUnchanged();
  });

  it('is not committed as another user, tenant or profile', async () => {
    const { agent } = await taskWithWork();

    for (const name of ['AUTHSTATE_USER', 'AUTHSTATE_TENANT', 'AUTHSTATE_PROFILE']) {
      await assertCommitRefused(agent.through(world.proxy).with({ env: { [name]: 'another' } }), /user|tenant|profile/);
    }

    assert.deepEqual(world.proxy.commits, []);
  });

  it('cannot send a commit to another user by naming them', async () => {
    const { agent } = await taskWithWork();
    const other = world.stack.newUser();

    editEveryFile(agent, (text) => text.replaceAll(world.api.user, other.user));

    await assertCommitRefused(agent, /user/);
    assert.equal((await other.snapshot()).version, 0);
  });

  it('cannot get past a clear by raising its version, when commit has --base-version', async () => {
    const { agent } = await taskWithWork();
    const cleared = await world.api.clear();
    editEveryFile(agent, (text) => text.replace(/("(?:base_)?version":\s*)1\b/g, `$1${cleared.version}`));
    assert.equal((await agent.run('status')).base_version, cleared.version);

    assert.equal((await agent.run('commit', '--base-version', '1')).outcome, 'cleared');

    assert.deepEqual(await world.api.snapshot(), cleared);
  });

  for (const [damage, spoil] of Object.entries({
    'cut short': (text) => text.slice(0, text.indexOf(ROTATED) + ROTATED.length),
    empty: () => '',
    'of the wrong shape': (text) => JSON.stringify({ ...JSON.parse(text), state: { cookies: ROTATED } }),
    'nested without end': () => '['.repeat(100_000),
  })) {
    it(`is refused, and left as it is, when working.json is ${damage}`, async () => {
      const { agent } = await taskWithWork();
      const file = agent.path('working.json');
      fs.writeFileSync(file, spoil(readText(file)));
      const namesTheFileAndNoValue = /^(?!.*-secret).*working\.json/;

      await agent.refuse(namesTheFileAndNoValue, 'export');
      await agent.refuse(namesTheFileAndNoValue, 'stage');
      await assertCommitRefused(agent, namesTheFileAndNoValue);

      assert.deepEqual(await agent.run('stage', '--discard'), { version: 1 });
    });
  }

  it('is not injected from a damaged base.json', async () => {
    const { agent, browser } = await world.newTask();
    await world.api.commit(session(STORED));
    await agent.run('stage');
    fs.truncateSync(agent.path('base.json'), fs.statSync(agent.path('base.json')).size - 5);

    await agent.refuse(/base\.json/, 'inject');

    assert.deepEqual(await browser.cookies(), {});
  });

  for (const [what, replace] of Object.entries({
    'a link': (file, moved) => fs.symlinkSync(moved, file),
    'a named pipe': (file) => output('mkfifo', [file]),
    'a folder': (file) => fs.mkdirSync(file),
  })) {
    it(`is not committed when working.json is ${what}`, async () => {
      const { agent } = await taskWithWork();
      const [file, moved] = [agent.path('working.json'), path.join(scratchDir(), 'moved.json')];
      fs.renameSync(file, moved);
      await replace(file, moved);

      await assertCommitRefused(agent, /working\.json/);
    });
  }

  it('is not written through links that take the place of its files', async () => {
    const { agent } = await taskWithWork('--final');
    const outside = scratchDir();
    const names = fs.readdirSync(agent.dir);
    for (const name of names) fs.writeFileSync(path.join(outside, name), 'not yours', { mode: 0o644 });
    const describeOutside = () => [contentsOf(outside), filesUnder(outside).map(modeOf)];
    const before = describeOutside();

    for (const name of names) {
      for (const args of [['stage', '--discard'], ['clear']]) {
        fs.rmSync(agent.path(name), { force: true });
        fs.symlinkSync(path.join(outside, name), agent.path(name));
        await agent.try(...args);
        fs.rmSync(agent.path(name), { force: true });
      }
    }

    assert.deepEqual(describeOutside(), before);
  });

  it('is refused when it is itself a link', async () => {
    const { agent } = await taskWithWork();
    const linked = agent.with({ dir: path.join(scratchDir(), 'link') });
    fs.symlinkSync(agent.dir, linked.dir);

    await assertCommitRefused(linked, /link/);
    await linked.refuse(/link/, 'stage', '--discard');
  });
});
