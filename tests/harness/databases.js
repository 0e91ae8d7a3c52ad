// IndexedDB for fixture pages.

/** A script that defines `openDb(name, version, build)`, `done(request)` and `inStore(db, store, action)`. */
export const DATABASE_HELPERS = `
  const done = (request) => new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
  const openDb = (name, version, build = (db) => db.createObjectStore('s')) => {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => build(opening.result);
    return done(opening);
  };
  const inStore = (db, store, action) => new Promise((resolve, reject) => {
    const transaction = db.transaction(store, 'readwrite');
    const request = action(transaction.objectStore(store));
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });`;

/** A site that keeps its login in IndexedDB alone, and whose page holds the database open, as Firebase does. */
export function databaseSite(sites, origin = sites.origin('app.test', 'https')) {
  const url = sites.running(
    origin,
    `${DATABASE_HELPERS}
    var told = [];
    const opened = openDb('auth', 1, (db) => db.createObjectStore('users', { keyPath: 'id' }));
    const users = async (action) => inStore(await opened, 'users', action);
    opened.then((db) => (db.onversionchange = db.onclose = ({ type }) => told.push(type)));
    var signIn = (token) => users((store) => store.put({ id: 'user', token }));
    var signOut = () => users((store) => store.delete('user'));
    var token = async () => (await users((store) => store.get('user')))?.token ?? 'signed out';
    var tokenAtLoad = token();`,
  );
  return { origin, url, blank: sites.running(origin, DATABASE_HELPERS) };
}
