// What is shipped to describe the service is held against the service itself.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import Ajv from 'ajv/dist/2020.js';
import { readText } from '../harness/files.js';
import { useStack } from '../harness/fixtures.js';
import { output, program } from '../harness/programs.js';
import { cookie } from '../harness/state.js';

const source = (name) => readText(new URL(`../../${name}`, import.meta.url));
const openapi = JSON.parse(source('docs/openapi.json'));
const ajv = new Ajv({ strictTypes: false, keywords: ['components'] });
const operations = Object.entries(openapi.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
);

const PARTITIONED = cookie('p', '1', { partitionKey: { topLevelSite: 'https://b.test', hasCrossSiteAncestor: true } });
const ITEMS = { 'https://a.test': { k: 'v' } };
const COMMIT = {
  ...{ base_version: 0, base_state: { cookies: null }, run_id: 'r', writer: 'w', sequence: 1 },
  new_state: {
    ...{ cookies: [PARTITIONED], local_storage: ITEMS, session_storage: ITEMS, indexed_db: ITEMS },
    observed_scopes: { cookie_domains: ['a.test'] },
    tombstones: { local_storage: [{ origin: 'https://c.test', key: 'k' }] },
    ages: { cookies: [{ name: 'p', domain: 'a.test', ms: 5 }] },
  },
};
const BODIES = { commit: COMMIT, tokens: { ttl_seconds: 60, run_id: 'r', read_only: true, sites: ['a.test'] } };

function errorsOf(content, value) {
  const validate = ajv.compile({ ...content.schema, components: openapi.components });
  return validate(value) ? null : validate.errors;
}

describe('the OpenAPI description', () => {
  const world = useStack({ env: { AUTHSTATE_MAX_REQUEST_BYTES: '2000' } });

  /** Makes a call, and holds its reply against what the operation says of that status. */
  async function call(operation, status, { headers = {}, query = '', body = BODIES[operation.operationId] } = {}) {
    const all = { 'X-Internal-Token': world.api.token, 'X-User-Id': world.api.user, ...headers };
    const response = await fetch(world.stack.url + operation.path + query, {
      method: operation.method,
      headers: Object.entries(all).filter(([, value]) => value),
      body: JSON.stringify(body),
    });
    const [type, text] = [response.headers.get('Content-Type')?.split(';')[0], await response.text()];
    assert.equal(response.status, status, `${operation.operationId}: ${text}`);
    const listed = operation.responses[status];
    const described = listed.$ref ? openapi.components.responses[listed.$ref.split('/').pop()] : listed;
    for (const name of Object.keys(described.headers)) assert.ok(response.headers.has(name), `no ${name}`);
    assert.deepEqual(Object.keys(described.content ?? {}), type ? [type] : []);
    if (type) assert.equal(errorsOf(described.content[type], type.endsWith('json') ? JSON.parse(text) : text), null);
    return { text, etag: response.headers.get('ETag') };
  }

  const named = (id) => operations.find(({ operationId }) => operationId === id);
  const asRun = async (claims) => ({
    'X-Internal-Token': '',
    Authorization: `Bearer ${await world.api.runToken(claims)}`,
  });

  /** For each status, what to send to get it. */
  const CAUSES = {
    200: () => ({}),
    304: async (operation) => ({ headers: { 'If-None-Match': (await call(operation, 200)).etag } }),
    400: () => ({ headers: { 'X-User-Id': 'a,b' } }),
    401: () => ({ headers: { 'X-Internal-Token': 'wrong' } }),
    403: async () => ({ headers: { ...(await asRun()), 'X-User-Id': 'another' } }),
    409: () => ({ body: { ...COMMIT, base_version: 99 } }),
    413: () => ({ body: 'x'.repeat(2000) }),
  };

  for (const operation of operations) {
    it(`holds for each reply below 500 of ${operation.operationId}, and for who may call it`, async () => {
      await call(named('commit'), 200);
      await call(named('clear'), 200, { query: '?site=b.test&all_profiles=true' });

      for (const status of Object.keys(operation.responses).filter((each) => each < 500)) {
        await call(operation, Number(status), await CAUSES[status](operation));
      }

      const security = operation.security ?? openapi.security;
      const open = !security.length || security.some((scheme) => scheme.runToken);
      await call(operation, open ? 200 : 403, { headers: await asRun({ sites: ['a.test'] }) });
    });
  }

  it('holds for a damaged row and for an outage', async () => {
    await call(named('commit'), 200, { headers: { Prefer: 'return=minimal' } });
    await world.stack.sql("UPDATE user_auth_states SET encrypted_state = ''");

    await call(named('snapshot'), 500);
    await call(named('profiles'), 200);
    await world.stack.without('authstated', () => Promise.all(operations.map((operation) => call(operation, 503))));
  });

  it('takes the bodies that the service takes, and refuses those that it refuses', async () => {
    for (const [id, wrongs] of [
      ['commit', [{ more: 1 }, { base_version: -1 }, { base_state: null }, { new_state: { cookies: [{}] } }]],
      ['tokens', [{ more: 1 }, { ttl_seconds: 0 }, { ttl_seconds: 2592001 }, { sites: [] }, { run_id: '' }]],
    ]) {
      const content = named(id).requestBody.content['application/json'];
      assert.equal(errorsOf(content, BODIES[id]), null);
      for (const body of wrongs.map((wrong) => ({ ...BODIES[id], ...wrong }))) {
        assert.ok(errorsOf(content, body));
        await call(named(id), 400, { body });
      }
    }
  });

  it("lists every one of the service's routes and error codes", async () => {
    const { text } = await call(named('metrics'), 200);
    const routes = [...text.matchAll(/_count\{route="(\w+)"\}/g)].map(([, route]) => route);
    const codes = [...source('lib/problem.c').matchAll(/\{ \d{3}, "(\w+)" \}/g)].map(([, code]) => code);

    assert.deepEqual([...operations.map(({ operationId }) => operationId), 'none'], routes);
    assert.deepEqual(openapi.components.schemas.Problem.properties.code.enum, codes);
  });
});

describe('the settings of authstated serve', () => {
  for (const file of ['systemd/authstate.env.example', 'docs/settings.md', 'docs/settings.zh.md']) {
    it(`are all in ${file}, with their defaults`, async () => {
      const help = await output(program('authstated'), ['serve', '--help']);
      const settings = [...help.matchAll(/(?:\(default (\S+)\) )?\[(AUTHSTATE_\w+)\]/g)];

      assert.ok(settings.length);
      for (const [, fallback = '', name] of settings) assert.match(source(file), new RegExp(`${name}\\b.*${fallback}`));
    });
  }
});
