import assert from 'node:assert/strict';
import { beforeEach, describe, it } from 'node:test';
import { reasonsIn } from '../harness/agent.js';
import { databaseSite } from '../harness/databases.js';
import { useTasks } from '../harness/fixtures.js';
import { assertBecomes } from '../harness/wait.js';

// Each is an expression for a value, and one that says whether `v` is still that value.
const VALUES = [
  ['0', 'v === 0'],
  ['false', 'v === false'],
  ['""', 'v === ""'],
  ['null', 'v === null'],
  ['undefined', 'v === undefined'],
  ['[-0, NaN, -Infinity]', 'Object.is(v[0], -0) && Number.isNaN(v[1]) && v[2] === -Infinity'],
  ['"\\ud800 \\0 </script>"', 'v === "\\ud800 \\0 </script>"'],
  ['({ v: "null", a: ["o"] })', 'v.v === "null" && v.a[0] === "o"'],
  ['JSON.parse(\'{"__proto__": 1}\')', 'Object.keys(v)[0] === "__proto__"'],
  ['({ ...JSON.parse(\'{"__proto__": 1}\'), n: 1n })', 'Object.keys(v)[0] === "__proto__" && v.n === 1n'],
  ['[new Date(5), new Date(NaN)]', 'v[0].getTime() === 5 && Number.isNaN(v[1].getTime())'],
  ['/a+/gi', 'String(v) === "/a+/gi"'],
  ['new Uint8Array([0, 255]).buffer', 'v instanceof ArrayBuffer && String(new Uint8Array(v)) === "0,255"'],
  ['new Int16Array([1, -2, 3]).subarray(1)', 'v instanceof Int16Array && String(v) === "-2,3"'],
  ['new DataView(new Uint8Array([7]).buffer)', 'v.getUint8(0) === 7'],
  ['new Blob(["é"], { type: "a/b" })', 'v.type === "a/b" && (await v.text()) === "é"'],
  ['new File(["x"], "n", { lastModified: 9 })', 'v.name === "n" && v.lastModified === 9 && v.size === 1'],
  ['new Map([[[1, 2], new Set([[3]])]])', 'JSON.stringify([...v].map(([k, s]) => [k, [...s]])) === "[[[1,2],[[3]]]]"'],
  ['((o) => (o.self = o))({})', 'v.self === v'],
  ['[new String("a"), new Error("m")]', 'typeof v[0] === "object" && v[0] == "a" && v[1].message === "m"'],
  [
    'await crypto.subtle.importKey("raw", new Uint8Array(16).fill(1), "AES-GCM", true, ["encrypt"])',
    'new Uint8Array(await crypto.subtle.exportKey("raw", v))[15] === 1 && v.usages[0] === "encrypt"',
  ],
  [
    `(await crypto.subtle.generateKey(
      { name: "RSA-PSS", modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]), hash: "SHA-256" },
      true, ["sign", "verify"])).privateKey`,
    'v.type === "private" && v.algorithm.hash.name === "SHA-256"',
  ],
];

const LOCKED_KEY = 'await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"])';

const run = (page, script) => page.evaluate(`(async () => { ${script} })()`);

describe('IndexedDB', () => {
  const world = useTasks();
  let site;
  beforeEach(() => {
    site = databaseSite(world.sites);
  });

  const storedDatabases = async () => (await world.api.snapshot()).state.indexed_db?.[site.origin] ?? {};

  async function signedInTask(start = world.begunTask) {
    const task = await start();
    const page = await task.browser.open(site.url);
    await page.evaluate('signIn("first")');
    return { ...task, page };
  }

  it('carries a login to the next browser, and its logout too', async () => {
    await (await signedInTask()).agent.finish();

    const second = await world.begunTask();
    const page = await second.browser.open(site.url);
    assert.equal(await page.evaluate('tokenAtLoad'), 'first');
    assert.equal((await second.agent.run('export')).changes, 0);
    await page.evaluate('signOut()');
    await second.agent.finish();

    const third = await world.liveTask();
    assert.equal(await (await third.browser.open(site.url)).evaluate('tokenAtLoad'), 'signed out');
  });

  it('carries every kind of value beside an empty database, and reports a key that cannot leave', async () => {
    const { agent, page } = await signedInTask();
    await run(
      page,
      `await openDb('empty', 7, () => {});
      const values = [${VALUES.map(([value]) => value)}, ${LOCKED_KEY}];
      await inStore(await openDb('values'), 's', (store) => values.forEach((value, key) => store.put(value, key)));`,
    );
    assert.deepEqual(reasonsIn(await agent.run('export', '--final')), { values: 'not_extractable' });
    await agent.run('commit');

    const next = await world.begunTask();
    const there = await next.browser.open(site.url);
    const checks = VALUES.map(([, check]) => `async (v) => ${check}`);
    const results = await run(
      there,
      `const values = await inStore(await openDb('values'), 's', (store) => store.getAll());
      return Promise.all(values.map((value, at) => [${checks}][at](value)));`,
    );
    assert.deepEqual(VALUES.filter((_, at) => results[at] !== true), []);
    assert.equal(await run(there, 'return (await openDb("empty")).version'), 7);
    assert.equal(await there.evaluate('tokenAtLoad'), 'first');
    await next.agent.finishUnchanged();
  });

  it('carries key paths, indexes, generated keys and keys that are not text', async () => {
    const { agent, page } = await signedInTask();
    await run(
      page,
      `await openDb('shapes', 3, (db) => {
        const pairs = db.createObjectStore('pairs', { keyPath: ['a', 'b'] });
        pairs.createIndex('tags', 'tags', { multiEntry: true, unique: true });
        pairs.put({ a: 1, b: 2, tags: ['x', 'y'] });
        const counted = db.createObjectStore('counted', { autoIncrement: true });
        counted.add('one');
        counted.put('dated', [new Date(5), new Uint8Array([1]).buffer]);
      });`,
    );
    await agent.finish();

    const there = await (await world.begunTask()).browser.open(site.blank);
    const found = await run(
      there,
      `const db = await openDb('shapes');
      return [
        await inStore(db, 'pairs', (store) => store.index('tags').getKey('y')),
        await inStore(db, 'counted', (store) => store.add('two')),
        await inStore(db, 'counted', (store) => store.get([new Date(5), new Uint8Array([1]).buffer])),
      ];`,
    );
    assert.deepEqual(found, [[1, 2], 2, 'dated']);
  });

  it('reports a database that outgrows the limit, and neither deletes its stored copy nor stops the others', async () => {
    const { agent, page } = await signedInTask();
    const put = (value) => run(page, `await inStore(await openDb('cache'), 's', (store) => store.put(${value}, 1))`);
    await put('"small"');
    await agent.run('export');
    await put('new Blob([new Uint8Array(1_000_000)])');

    assert.deepEqual(reasonsIn(await agent.run('export')), { cache: 'too_large' });
    await agent.run('commit', '--keep');
    const { auth, cache } = await storedDatabases();
    assert.deepEqual([auth.stores[0].records.length, cache.stores[0].records], [1, [{ key: 1, value: 'small' }]]);
  });

  it('is left alone with a limit of 0, and carried up to a raised one', async () => {
    const { agent, page } = await signedInTask();
    await page.evaluate('signIn("x".repeat(2_000_000))');

    assert.equal((await agent.run('export', '--indexed-db-max', '0')).changes, 0);
    assert.equal((await agent.run('export', '--indexed-db-max', '3000000')).changes, 1);
  });

  it('refuses a stored value that is no database, and still gives the others', async () => {
    await (await signedInTask()).agent.finish();

    const { injected, browser, agent } = await world.begunTask({ indexed_db: { [site.origin]: { broken: 5 } } });

    assert.deepEqual(reasonsIn(injected), { broken: 'refused' });
    assert.equal(await (await browser.open(site.url)).evaluate('tokenAtLoad'), 'first');
    await agent.finishUnchanged();
  });

  it('gives up on a database that a page keeps busy, deletes nothing, and reads it once it is free', async () => {
    const { agent, page } = await signedInTask();
    await agent.run('export');
    await run(
      page,
      `window.busy = true;
      users((store) => {
        store.put({ id: 'user', token: 'second' });
        (function spin() { if (busy) store.count().onsuccess = spin; })();
      });`,
    );

    const report = await agent.run('export');
    assert.deepEqual([reasonsIn(report), report.changes], [{ [site.origin]: 'unreadable' }, 0]);
    await page.evaluate('busy = false');
    assert.equal((await agent.run('export')).changes, 1);
  });

  it("applies another run's changes under a page that holds the database open, without telling it to close", async () => {
    const holder = await signedInTask(world.liveTask);
    await run(holder.page, `const key = ${LOCKED_KEY}; await users((store) => store.put({ id: 'device', key }))`);
    await holder.agent.run('export');
    const other = await world.liveTask();
    const page = await other.browser.open(site.url);
    const holderSees = (script) => holder.agent.toolCall(() => run(holder.page, script));

    await other.agent.toolCall(() => page.evaluate('signIn("second")'));
    assert.equal(await holderSees('return token()'), 'second');
    assert.equal(await holderSees('return users((store) => store.count("device"))'), 1);

    await page.goto(site.blank);
    await other.agent.toolCall(() => run(page, 'await done(indexedDB.deleteDatabase("auth"))'));
    assert.deepEqual(await holderSees('return [await token(), told]'), ['signed out', []]);
    assert.deepEqual(await storedDatabases(), {});
  });

  it('is stored by a resident that nothing calls, once, even from a tab that has closed', async () => {
    const { page, agent } = await signedInTask(world.liveTask);
    await page.close();

    await assertBecomes(async () => (await storedDatabases()).auth?.stores[0].records, [
      { value: { id: 'user', token: 'first' } },
    ]);
    const { version } = await world.api.snapshot();
    await agent.run('export');
    assert.equal((await world.api.snapshot()).version, version);
  });

  it('is wiped by a clear', async () => {
    const { page, agent } = await signedInTask(world.liveTask);
    await agent.run('export');

    await world.api.clear();

    assert.equal(await agent.toolCall(() => page.evaluate('token()')), 'signed out');
    assert.deepEqual(await storedDatabases(), {});
  });
});
