// The states that are measured. Values are random, so that compression gains little.
import { randomBytes } from 'node:crypto';
import { cookie, inDays, times, valuesOf } from '../harness/state.js';

const KEYS_PER_ORIGIN = 20;
const COOKIES_PER_SITE = 8;
export const COOKIE_VALUE_LENGTH = 32;

export const SIZES = {
  S: { cookies: 20, origins: 2, bytes: 5_000 },
  M: { cookies: 300, origins: 20, bytes: 100_000 },
  L: { cookies: 3_000, origins: 200, bytes: 2_000_000 },
};

export function randomText(length) {
  return randomBytes(length).toString('base64').slice(0, length);
}

function makeCookie(index, domain) {
  const fields = { domain, expires: inDays(30), httpOnly: true, secure: true, sameSite: 'Lax' };
  return cookie(`cookie${index}`, randomText(COOKIE_VALUE_LENGTH), fields);
}

function makeStorage(origins, valueLength) {
  const items = () => Object.fromEntries(times(KEYS_PER_ORIGIN, (index) => [`key${index}`, randomText(valueLength)]));
  return Object.fromEntries(origins.map((origin) => [origin, items()]));
}

/** A state of one of SIZES. Storage fills the bytes that the cookies leave. */
export function stateOfSize(size, makeOrigins = (count) => times(count, (index) => `https://www.site${index}.test`)) {
  const cookies = times(size.cookies, (index) => makeCookie(index, `.site${Math.floor(index / COOKIES_PER_SITE)}.test`));
  const origins = makeOrigins(size.origins);
  const spare = size.bytes - JSON.stringify({ cookies, local_storage: makeStorage(origins, 0) }).length;
  return { cookies, local_storage: makeStorage(origins, Math.round(spare / (size.origins * KEYS_PER_ORIGIN))) };
}

/** A state with 10 cookies and 20 keys for each origin. */
export function stateOfOrigins(origins) {
  const cookies = origins.flatMap((origin, site) => times(10, (index) => makeCookie(site * 10 + index, new URL(origin).hostname)));
  return { cookies, local_storage: makeStorage(origins, 100) };
}

export function asPlaywrightState({ cookies, local_storage: storage }) {
  const origins = Object.entries(storage).map(([origin, items]) => ({
    origin,
    localStorage: Object.entries(items).map(([name, value]) => ({ name, value })),
  }));
  return { cookies, origins };
}

export function storageOfPlaywright({ origins }) {
  return Object.fromEntries(origins.map(({ origin, localStorage }) => [origin, valuesOf(localStorage)]));
}
