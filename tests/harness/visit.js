// A task for `cdp-agent run` to start: opens each address given in the browser at CDP_URL, and prints the page's title.
import { chromium } from 'playwright-core';

const browser = await chromium.connectOverCDP(process.env.CDP_URL);
const page = await browser.contexts()[0].newPage();
for (const url of process.argv.slice(2)) {
  await page.goto(url);
  console.log(await page.title());
}
await browser.close();
