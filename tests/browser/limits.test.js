import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useTasks } from '../harness/fixtures.js';
import { cookie } from '../harness/state.js';

const HOST_LIMIT_BYTES = 100_000;

describe("a site that goes over the service's limit", () => {
  const world = useTasks({ env: { AUTHSTATE_MAX_HOST_BYTES: String(HOST_LIMIT_BYTES) } });

  async function fillOneSiteAndSignInToAnother(browser) {
    await browser.setStorage(world.sites.origin('big.test'), { cache: 'x'.repeat(2 * HOST_LIMIT_BYTES) });
    await browser.setStorage(world.sites.origin(), { token: '1' });
    await browser.setCookies(cookie('sid', '1'));
  }

  async function assertOnlyTheBigSiteIsLeftOut({ skipped }) {
    const { api, sites } = world;
    assert.deepEqual(
      skipped.map(({ scope, reason }) => [scope.includes('big.test'), reason]),
      [[true, 'too_large']],
    );
    assert.deepEqual([await api.cookies(), await api.storage()], [{ sid: '1' }, { [sites.origin()]: { token: '1' } }]);
  }

  it('is reported by commit, which saves the others', async () => {
    const { agent, browser } = await world.begunTask();
    await fillOneSiteAndSignInToAnother(browser);

    await assertOnlyTheBigSiteIsLeftOut(await agent.finish());
  });

  it('is reported by a resident, which saves the others', async () => {
    const { agent, browser } = await world.liveTask();

    await agent.toolCall(() => fillOneSiteAndSignInToAnother(browser));

    await assertOnlyTheBigSiteIsLeftOut(await agent.run('status'));
  });
});
