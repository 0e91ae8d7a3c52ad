import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, describe, it } from 'node:test';
import { Agent, reasonsIn } from '../harness/agent.js';
import { Chromium } from '../harness/chromium.js';
import { modeOf, readText, scratchDir } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { assertRefusal, assertStatus } from '../harness/programs.js';
import { cookie, session } from '../harness/state.js';

describe('import, dump and ls', () => {
  const world = useStack();
  const given = (file) => agent.with({ input: typeof file === 'string' ? file : JSON.stringify(file) });
  const twoSites = [cookie('a', 'secret'), cookie('b', 'secret', { domain: 'b.test' })];
  let agent, api;

  beforeEach(async () => {
    api = world.api;
    agent = new Agent({ api, browser: await Chromium.absent() });
  });

  it('import adds and replaces in one commit, and never deletes', async () => {
    await api.commit({ cookies: [cookie('sid', 'old'), cookie('other', 'stays'), cookie('gone', 'stays')] });
    const importer = given([cookie('sid', 'new', { sameSite: 'None' }), cookie('gone', 'x', { expires: 1 })]);

    assert.deepEqual(await importer.run('import', '-'), {
      outcome: 'committed',
      version: 2,
      changes: 1,
      format: 'cookies',
      cookies: 1,
      storage_keys: 0,
      databases: 0,
      skipped: [{ kind: 'cookies', scope: 'a.test', name: 'gone', reason: 'expired' }],
      changed: [{ kind: 'cookies', scope: 'a.test', name: 'sid', reason: 'same_site' }],
    });
    assert.deepEqual(await api.cookies(), { sid: 'new', other: 'stays', gone: 'stays' });

    const again = assertStatus(await importer.try('import', '-'), 0);
    assert.match(again.stdout, /^imported 1 cookie, .*: 0 new or changed, at version 2\n$/);
    assert.match(again.stderr, /skipped cookie 'gone' of a\.test \(expired\).*\n.*changed cookie 'sid'/);
  });

  it('import works after a clear, and takes only the sites of --site', async () => {
    await api.clear();

    assert.deepEqual((await given(twoSites).run('import', '-', '--site', 'b.test')).skipped, []);
    assert.deepEqual(await api.cookies(), { b: 'secret' });
  });

  it("import reports what is outside a run token's sites", async () => {
    const limited = given(twoSites).withRunToken(await api.runToken({ sites: ['a.test'] }));

    const report = await limited.run('import', '-');

    assert.deepEqual([report.cookies, reasonsIn(report)], [1, { b: 'site_not_allowed' }]);
    assert.deepEqual(await api.cookies(), { a: 'secret' });
  });

  it('import changes nothing in a dry run, or when it fails', async () => {
    const broken = given('a.test\tFALSE\t/\tFALSE\t0\tsid\tgood\na.test\tmaybe\t/\tFALSE\t0\tn\tv\n');
    const readOnly = given(twoSites).withRunToken(await api.runToken({ read_only: true }));

    for (const importer of [given(twoSites), given(twoSites).with({ api: null })]) {
      const { outcome, cookies } = await importer.run('import', '--dry-run', '-');
      assert.deepEqual([outcome, cookies], ['dry_run', 2]);
    }
    await broken.refuse(/cannot import standard input: line 2: the second field/, 'import', '-');
    await agent.refuse(/cannot open .*missing/, 'import', path.join(scratchDir(), 'missing'));
    assert.equal(await readOnly.refuse(/403/, 'import', '-'), 'read_only');
    assertRefusal(await agent.try('import'), 2, /name one file/);
    assertRefusal(await agent.with({ api: null }).try('import', '-'), 2, /give --url/);
    assert.equal((await api.snapshot()).version, 0);
  });

  it("dump's own format moves everything to another profile", async () => {
    const items = { 'https://a.test': { 'k\0': 'half \ud83d' } };
    const { state } = await api.commit({
      ...session('v', { unknown: [1] }),
      local_storage: items,
      session_storage: items,
      indexed_db: { 'https://a.test': { db: { version: 1, stores: [], extended: true } } },
    });
    const other = api.with({ profile: 'other' });

    const { stdout } = assertStatus(await agent.try('dump'), 0);
    await given(stdout).with({ api: other }).run('import', '-');

    assert.deepEqual((await other.snapshot()).state, state);
  });

  it('dump keeps to --site, and says what the format cannot hold', async () => {
    await api.commit({ cookies: twoSites, local_storage: { 'https://b.test': { k: 'secret' } } });

    const { stdout, stderr } = assertStatus(await agent.try('dump', '--format', 'netscape', '--site', 'b.test'), 0);

    assert.equal(stdout, '# Netscape HTTP Cookie File\nb.test\tFALSE\t/\tFALSE\t0\tb\tsecret\n');
    assert.match(stderr, /^cdp-agent: skipped local_storage of https:\/\/b\.test \(not_in_format\).*\n$/);
    assertRefusal(await agent.try('dump', '--format', 'har'), 2, /must be one of .*playwright/);
  });

  it('dump -o puts a private file in the place of the old one, and of nothing else', async () => {
    const dir = scratchDir();
    const [file, twin, link] = ['file', 'twin', 'link'].map((name) => path.join(dir, name));
    fs.writeFileSync(file, 'old', { mode: 0o644 });
    fs.linkSync(file, twin);
    fs.symlinkSync(twin, link);
    await api.commit(session('v'));

    assert.equal((await agent.run('dump', '-o', file)).cookies, 1);
    await agent.refuse(/is not a regular file/, 'dump', '-o', link);

    assert.deepEqual(JSON.parse(readText(file)).cookies, session('v').cookies);
    assert.equal(modeOf(file), 0o600);
    assert.equal(readText(link), 'old');
    assert.deepEqual(fs.readdirSync(dir).sort(), ['file', 'link', 'twin']);
  });

  it('ls counts by host, and shows no value', async () => {
    const expiring = (expires) => cookie(`c${expires}`, 'secret', { domain: '.a.test', expires });
    assert.equal((await agent.try('ls')).stdout, 'no logins are stored\n');
    await api.commit({
      cookies: [cookie('a', 'secret'), ...[1, 4e9, 5e9].map(expiring)],
      local_storage: { 'https://a.test:8': { k: 'secret' }, 'http://b.test': { k: 'secret' } },
      indexed_db: { 'http://b.test': { db: 'secret' } },
    });

    assert.deepEqual((await agent.try('ls')).stdout.split('\n'), [
      'SITE    COOKIES   KEYS  DATABASES  EXPIRY',
      'a.test        3      1          0  2096-10-02 to 2128-06-11, 1 session, 1 expired',
      'b.test        0      1          1  -',
      '',
    ]);
    const counts = { cookies: 3, session_cookies: 1, expired_cookies: 1, first_expiry: 4e9, last_expiry: 5e9 };
    assert.deepEqual(await agent.run('ls', '--site', 'a.test'), {
      version: 1,
      sites: [{ site: 'a.test', ...counts, local_storage: 1, session_storage: 0, indexed_db: 0 }],
    });
  });
});
