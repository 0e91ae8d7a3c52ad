// Building states, and reducing them to what a test compares.

export const DAY_S = 86_400;

/** A cookie's expiry, `days` from now. */
export function inDays(days) {
  return Math.floor(Date.now() / 1000) + days * DAY_S;
}

/** A session cookie of a.test, unless `fields` say otherwise. */
export function cookie(name, value, fields = {}) {
  return { name, value, domain: 'a.test', path: '/', ...fields };
}

/** The cookies' values by name. Two of one name are an error, since one would hide the other. */
export function valuesOf(cookies) {
  const values = Object.fromEntries(cookies.map(({ name, value }) => [name, value]));
  if (Object.keys(values).length !== cookies.length) throw new Error('two cookies have one name');
  return values;
}

/** `make(0)` to `make(count - 1)`. */
export function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** A state with one cookie, `sid`. */
export function session(value, fields) {
  return { cookies: [cookie('sid', value, fields)] };
}
