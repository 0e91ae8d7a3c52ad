import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { reasonsIn } from '../harness/agent.js';
import { useTasks } from '../harness/fixtures.js';
import { assertStatus } from '../harness/programs.js';
import { cookie, inDays, session, times, valuesOf } from '../harness/state.js';
import { assertBecomes } from '../harness/wait.js';

const REFUSED = [cookie('insecure', 'made-up-secret', { sameSite: 'None' }), cookie('__Host-bad', 'made-up-secret')];

describe('cookies that Chromium treats in its own way', () => {
  const world = useTasks();

  it('are reported and kept in the store if it refuses them, and the others arrive', async () => {
    const good = times(10, (index) => cookie(`good${index}`, '1'));

    const { agent, browser, injected } = await world.begunTask({ cookies: [...good, ...REFUSED] });

    assert.deepEqual(await browser.cookies(), valuesOf(good));
    assert.deepEqual(reasonsIn(injected), { insecure: 'refused', '__Host-bad': 'refused' });
    assert.deepEqual(reasonsIn(await agent.run('status')), reasonsIn(injected));
    await agent.finishUnchanged();
  });

  it('are named on standard error, without their values, when there is no --json', async () => {
    const { agent } = await world.newTask();
    await world.api.commit({ cookies: REFUSED });
    await agent.run('stage');

    const { stdout, stderr } = assertStatus(await agent.try('inject'), 0);

    for (const { name } of REFUSED) assert.ok(stderr.includes(name), stderr);
    assert.doesNotMatch(stdout + stderr, /made-up-secret/);
  });

  it('are session cookies when their expiry is 0, -1, null or absent', async () => {
    const cookies = [0, -1, null, undefined].map((expires) => cookie(`${expires}`, '1', { expires }));

    const { agent, browser } = await world.begunTask({ cookies });

    assert.deepEqual(await world.sites.cookiesSentBy(browser), ['-1=1', '0=1', 'null=1', 'undefined=1']);
    assert.deepEqual(
      (await browser.cookieJar()).map((one) => one.session),
      [true, true, true, true],
    );
    await agent.finishUnchanged();
  });

  it('are no change when it clamps their expiry, in one browser or the next', async () => {
    const { agent, browser } = await world.begunTask(session('1', { expires: inDays(3650) }));

    assert.ok((await browser.cookieJar())[0].expires < inDays(401));
    await agent.run('export');
    await browser.restart();
    await agent.run('heal');

    await agent.finishUnchanged();
  });

  it('are no change when it normalises their other fields', async () => {
    const partitionKey = { topLevelSite: 'https://www.b.test:8443', hasCrossSiteAncestor: true };
    const cookies = [
      cookie('site', '1', { sameSite: 'lax', priority: 'Urgent', madeUpField: 1 }),
      cookie('international', '1', { domain: 'bücher.test' }),
      cookie('suffix', '1', { domain: '.test' }),
      cookie('milliseconds', '1', { expires: Date.now() }),
      cookie('partitioned', '1', { secure: true, sameSite: 'None', partitionKey }),
    ];

    const { agent, browser, injected } = await world.begunTask({ cookies });

    assert.deepEqual([await browser.cookies(), injected.skipped], [valuesOf(cookies), []]);
    await agent.finishUnchanged();
  });

  it('are changed and deleted under their stored keys when it respells those', async () => {
    const respelt = (name) => cookie(name, '1', { domain: 'A.Test', path: '/a b' });
    const { agent, browser } = await world.begunTask({ cookies: ['idle', 'rotated', 'deleted'].map(respelt) });
    const jar = Object.fromEntries((await browser.cookieJar()).map((one) => [one.name, one]));
    assert.equal(jar.idle.path, '/a%20b');

    await browser.setCookies({ ...jar.rotated, value: '2' });
    await browser.deleteCookies(jar.deleted);

    assert.equal((await agent.finish()).changes, 2);
    assert.deepEqual(await world.api.cookies(), { idle: '1', rotated: '2' });
  });

  it('are not injected once expired, and not deleted for expiring', async () => {
    const { agent, browser } = await world.begunTask({
      cookies: [cookie('old', '1', { expires: inDays(-1) }), cookie('brief', '1', { expires: inDays(0) + 3 })],
    });
    assert.equal((await browser.cookies()).old, undefined);

    await assertBecomes(() => browser.cookies(), {});

    await agent.finishUnchanged();
  });

  it('survive with no name or no value', async () => {
    const { sites } = world;
    const first = await world.begunTask();
    await first.browser.visit(sites.settingCookies(sites.origin(), 'nameless', 'empty=', 'sid=1'));
    await first.agent.finish();

    const second = await world.begunTask();

    assert.deepEqual(await sites.cookiesSentBy(second.browser), ['empty=', 'nameless', 'sid=1']);
  });

  it('are reported, not stored empty, and left in the browser when they are not UTF-8', async () => {
    const { sites } = world;
    const gbk = 'gbk=\xb5\xc7\xc2\xbc';
    const { agent, browser } = await world.begunTask();
    await browser.visit(sites.settingCookies(sites.origin(), gbk, 'sid=1'));

    assert.deepEqual(reasonsIn(await agent.run('export')), { gbk: 'not_utf8' });
    await agent.run('inject');
    await agent.finish();

    assert.deepEqual(await world.api.cookies(), { sid: '1' });
    assert.deepEqual(await sites.cookiesSentBy(browser), [gbk, 'sid=1']);
  });

  it('stay in the store when it evicts them from a site that goes past 180', async () => {
    const { sites } = world;
    const cookies = times(170, (index) => cookie(`old${index}`, '1'));
    const { agent, browser } = await world.begunTask({ cookies });
    await browser.visit(sites.settingCookies(sites.origin(), ...times(20, (index) => `new${index}=1`)));
    const kept = await browser.cookies();
    assert.ok(cookies.some(({ name }) => !(name in kept)));

    const report = await agent.run('export');
    await agent.finish();

    assert.deepEqual(new Set(Object.values(reasonsIn(report))), new Set(['evicted']));
    assert.deepEqual(await world.api.cookies(), { ...valuesOf(cookies), ...kept });
  });

  it('stay in the store when it holds more of one site than Chromium takes', async () => {
    const { agent, browser, injected } = await world.begunTask({
      cookies: times(200, (index) => cookie(`c${index}`, '1')),
    });

    assert.ok(injected.skipped.length > 0);
    assert.ok((await browser.cookieJar()).length >= 150);
    await agent.finishUnchanged();
  });

  it('stay in the store when it evicts them from a jar that goes past 3300', async () => {
    const spread = (count, prefix) =>
      times(count, (index) => cookie(`${prefix}${index}`, '1', { domain: `site${index % 100}.test` }));
    const { agent, browser } = await world.begunTask({ cookies: spread(3290, 'old') });
    await browser.setCookies(...spread(20, 'new'));
    const kept = await browser.cookies();
    assert.ok(Object.keys(kept).length < 3290);

    await agent.finish();

    assert.deepEqual(await world.api.cookies(), { ...valuesOf(spread(3290, 'old')), ...kept });
  });

  it('are deleted when a site with 170 of them removes them all', async () => {
    const { agent, browser } = await world.begunTask({ cookies: times(170, (index) => cookie(`c${index}`, '1')) });

    await browser.deleteCookies(...(await browser.cookieJar()));
    await agent.finish();

    assert.deepEqual(await world.api.cookies(), {});
  });
});
