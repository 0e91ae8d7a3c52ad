/* exported syncDatabases */

/**
 * Removes and puts this origin's IndexedDB databases, and then reads them all. It rejects, soon, if one is busy.
 *
 * A database is {version, stores}, as in Playwright's state files. It may also say that it is `extended` (see
 * clone_codec.js), and how many records were `omitted` because they cannot leave the browser. One over the limit is
 * {too_large: true}.
 *
 * @this {{encode: (value: unknown) => any, decode: (json: unknown) => Promise<unknown>}}
 * @param {string} request JSON: {maxBytes, inUse, removals, puts}, the last two as lists of [name, database]
 * @returns {Promise<string>} JSON: the databases by name
 */
async function syncDatabases(request) {
  const PATIENCE_MS = 3000;
  const { encode, decode } = this;
  const { maxBytes, inUse, removals, puts } = JSON.parse(request);
  class Busy extends Error {}

  /**
   * A page can hold a transaction, or an upgrade, for as long as it likes.
   * @template T @param {Promise<T>} promise @param {() => void} [giveUp] @returns {Promise<T>}
   */
  function inTime(promise, giveUp) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => (reject(new Busy()), giveUp?.()), PATIENCE_MS);
      promise.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /** @template T @param {IDBRequest<T>} pending @returns {Promise<T>} */
  function result(pending) {
    return new Promise((resolve, reject) => {
      pending.onsuccess = () => resolve(pending.result);
      pending.onerror = () => reject(pending.error);
    });
  }

  /**
   * Without `build` it never makes the database.
   * @template T @param {string} name @param {(db: IDBDatabase) => Promise<T>} action
   * @param {{version: number, build: (db: IDBDatabase) => void}} [making]
   */
  async function withDatabase(name, action, making) {
    const opening = indexedDB.open(name, making?.version);
    opening.onupgradeneeded = () => (making ? making.build(opening.result) : opening.transaction?.abort());
    const opened = result(opening);
    const db = await inTime(opened, () => opened.then((late) => late.close(), Boolean));
    return action(db).finally(() => db.close());
  }

  /**
   * @param {IDBDatabase} db @param {IDBTransactionMode} mode
   * @param {(store: IDBObjectStore) => Promise<unknown>} action For each store. It may wait only for requests.
   */
  async function inEachStore(db, mode, action) {
    if (!db.objectStoreNames.length) return;
    const transaction = db.transaction(Array.from(db.objectStoreNames), mode);
    const ended = new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    const done = Array.from(db.objectStoreNames, (name) => action(transaction.objectStore(name)));
    await inTime(Promise.all([ended, ...done])).catch((error) => {
      if (!transaction.error) transaction.abort();
      throw error;
    });
  }

  /** @param {IDBObjectStore} store @param {(cursor: IDBCursorWithValue) => unknown} visit Gives false to stop. */
  async function walk(store, visit) {
    const walking = store.openCursor();
    for (let cursor; (cursor = await result(walking)) && visit(cursor) !== false; ) cursor.continue();
  }

  /** @param {IDBObjectStore | IDBIndex} holder */
  function describeKeyPath({ keyPath }) {
    return keyPath === null ? {} : { [Array.isArray(keyPath) ? 'keyPathArray' : 'keyPath']: keyPath };
  }

  /** @param {IDBObjectStore} store */
  function describeStore(store) {
    const indexes = Array.from(store.indexNames, (name) => {
      const index = store.index(name);
      return { name, ...describeKeyPath(index), multiEntry: index.multiEntry, unique: index.unique };
    });
    return { name: store.name, ...describeKeyPath(store), autoIncrement: store.autoIncrement, indexes };
  }

  /** @param {IDBDatabase} db */
  async function read(db) {
    /** @type {{version: number, stores: unknown[], extended?: boolean, omitted?: number}} */
    const database = { version: db.version, stores: [] };
    /** @type {(() => Promise<unknown>)[]} */
    const chores = [];
    let bytes = 0;

    /** @param {string} member @param {any} encoded */
    function field(member, { json, plain, extended, lateBytes, finish }) {
      bytes += JSON.stringify(json).length + lateBytes;
      if (extended) database.extended = true;
      chores.push(finish);
      return { [plain ? member : `${member}Encoded`]: json };
    }

    await inEachStore(db, 'readonly', (store) => {
      /** @type {unknown[]} */
      const records = [];
      database.stores.push({ ...describeStore(store), records });
      return walk(store, (cursor) => {
        const [key, value] = [encode(cursor.key), encode(cursor.value)];
        if (key && value) records.push({ ...(store.keyPath === null && field('key', key)), ...field('value', value) });
        else database.omitted = (database.omitted ?? 0) + 1;
        return bytes <= maxBytes;
      });
    });
    if (bytes > maxBytes) return { too_large: true };
    await inTime(Promise.all(chores.map((chore) => chore())));
    return database;
  }

  /** @param {any} record @param {string} member */
  const decodeField = (record, member) =>
    `${member}Encoded` in record ? decode(record[`${member}Encoded`]) : record[member];

  /** @param {any} database @returns {Promise<Map<string, any[][]>>} Each store's records, as [value, key]. */
  async function decodeRecords({ stores }) {
    const decoded = new Map();
    for (const { name, records = [] } of stores) {
      const decodeRecord = (/** @type {any} */ record) =>
        Promise.all([decodeField(record, 'value'), decodeField(record, 'key')]);
      decoded.set(name, await Promise.all(records.map(decodeRecord)));
    }
    return decoded;
  }

  /** @param {IDBObjectStore} store @param {any[][]} records */
  function fill(store, records) {
    for (const [value, key] of records) store.put(value, store.keyPath === null ? key : undefined);
  }

  /** @param {string} name @param {any} database @param {Map<string, any[][]>} records */
  function create(name, { version, stores }, records) {
    /** @param {IDBDatabase} db */
    function build(db) {
      for (const { name: storeName, keyPath, keyPathArray, autoIncrement, indexes = [] } of stores) {
        const store = db.createObjectStore(storeName, { keyPath: keyPathArray ?? keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath, index);
        fill(store, records.get(storeName) ?? []);
      }
    }
    return withDatabase(name, async () => {}, { version, build });
  }

  /**
   * In one transaction, so a page that has the database open sees all of the change or none. Records that could never
   * leave this browser stay.
   * @param {IDBDatabase} db @param {Map<string, any[][]>} records
   */
  function update(db, records) {
    return inEachStore(db, 'readwrite', async (store) => {
      const wanted = records.get(store.name);
      if (!wanted) return;
      await walk(store, (cursor) => encode(cursor.value) && cursor.delete());
      fill(store, wanted);
    });
  }

  /** Deleting a database would tell each page that has it open to close it, and block it until they have. */
  const destroy = (/** @type {string} */ name) => inTime(result(indexedDB.deleteDatabase(name)));

  /** @param {string} name */
  function remove(name) {
    if (!inUse) return destroy(name);
    return withDatabase(name, (db) => inEachStore(db, 'readwrite', (store) => result(store.clear())));
  }

  /** @param {string} name @param {any} database @param {number | undefined} versionHere */
  async function put(name, database, versionHere) {
    const records = await decodeRecords(database);
    if (versionHere === undefined) return create(name, database, records);

    const updated = await withDatabase(name, async (db) => {
      // One that is too large to be carried holds much that the store has never seen.
      if ('too_large' in (await read(db))) return true;
      const fits = versionHere === database.version && [...records.keys()].every((store) => db.objectStoreNames.contains(store));
      if (fits || inUse) await update(db, records);
      return fits || inUse;
    });
    if (!updated) await destroy(name).then(() => create(name, database, records));
  }

  /** A database that cannot be written stops no other. Reading it back shows what became of it. */
  const unlessBusy = (/** @type {unknown} */ error) => (error instanceof Busy ? Promise.reject(error) : undefined);
  const list = async () => new Map((await inTime(indexedDB.databases())).map(({ name = '', version }) => [name, version]));

  let versions = await list();
  for (const [name] of removals) if (versions.has(name)) await remove(name).catch(unlessBusy);
  for (const [name, database] of puts) await put(name, database, versions.get(name)).catch(unlessBusy);
  if (removals.length || puts.length) versions = await list();

  const databases = [];
  for (const name of versions.keys()) databases.push([name, await withDatabase(name, read)]);
  return JSON.stringify(Object.fromEntries(databases));
}
