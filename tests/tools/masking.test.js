import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { refIn, useMcp, useTools } from '../harness/mcp.js';
import { assertRefusal, program, run } from '../harness/programs.js';
import { cookie } from '../harness/state.js';

const SECRET = 'made-up/pässwort "7"&more?';
const SETTING = 'made-up-value-of-a-setting';
const token = (name) => `${name}Zk3Qm8Xv1Lp0Rt7Yw5Nc`;

function fileOf(content) {
  const file = path.join(scratchDir(), 'secrets');
  fs.writeFileSync(file, content);
  return file;
}

describe('masking', () => {
  const content = `\ufeff${SECRET} \r\n\r\n# A remark\r\nexport API_KEY="${SETTING}"\r\ne1\r\n`;
  const pasted = 'pasted-one\u00a0\n\u200bpasted-two\ntoken: in-yaml\n{\n"o": {\n  "k": "in-json",\n}\nP={braced\nDB=pg://u:in-url@h/db\n';
  const world = useTools({ flags: ['--secrets', fileOf(content + pasted)] });

  it('finds the secrets in lines that were pasted, or that are YAML, JSON or an address', async () => {
    await world.show('');

    const shown = await world.mcp.evaluate('"{ pasted-one pasted-two in-yaml in-json in-url {braced }"');

    assert.equal(shown, `{ ${'[masked] '.repeat(6)}}`);
  });

  it("hides a file's secrets as they are, and in URL, JSON and base64 encodings", async () => {
    await world.show('');
    const forms = (text) => [
      text,
      encodeURIComponent(text),
      new URLSearchParams({ q: text }).toString().slice(2),
      JSON.stringify(text).slice(1, -1),
      Buffer.from(text).toString('base64url'),
      encodeURIComponent(encodeURIComponent(text)),
    ];
    for (const form of [...forms(SECRET), ...forms(SETTING)]) {
      assert.equal(await world.mcp.evaluate(JSON.stringify(`A remark: ${form}.`)), 'A remark: [masked].', form);
    }
  });

  it('hides them in every kind of reply, and in the live file', async () => {
    const { mcp } = world;
    const url = `${world.page(`<title>${SETTING}</title>${SETTING}<script>console.log('${SETTING}')</script>`)}?key=${SETTING}`;
    const replies = [await mcp.call('browser_navigate', { url })];
    for (const tool of ['snapshot', 'console', 'list_pages']) replies.push(await mcp.call(`browser_${tool}`));
    replies.push(await mcp.refuse(/threw/, 'browser_evaluate', { expression: 'throw document.title' }));
    replies.push(await mcp.evaluate('alert(document.title)'));
    await mcp.call('browser_dialog', { accept: true });
    await mcp.call('browser_live_shot');
    replies.push(fs.readFileSync(mcp.path('browser-live.json'), 'utf8'));

    for (const reply of replies) assert.ok(reply.includes('[masked]') && !reply.includes('made-up'), reply);
  });

  it('hides the start of a secret where a reply cuts it', async () => {
    await world.show(`<a href="/${'x'.repeat(60)}?${SETTING}">Link</a>`);
    assert.doesNotMatch(await world.mcp.call('browser_snapshot'), /made-up/);
    assert.doesNotMatch(await world.mcp.evaluate(`'x '.repeat(13_490) + '${SETTING}'`), /made-up/);
  });

  it('leaves refs working when a secret looks like one', async () => {
    const { mcp } = world;
    const session = await mcp.newSession();
    await world.show('<button onclick="document.title = \'pressed\'">Go</button><p>Code e1, page1');
    const snapshot = await mcp.call('browser_snapshot');

    assert.match(snapshot, /Code \[masked\], page1/);
    assert.equal(refIn(snapshot, 'button', 'Go'), 'e1');
    await mcp.call('browser_click_ref', { ref: 'e1', session });
    assert.equal(await mcp.evaluate('document.title'), 'pressed');
  });

  it('hides what password fields hold or have held, in any frame', async () => {
    const { mcp } = world;
    const echo = `<input type="password" id="inner" oninput="top.postMessage(this.value, '*')">`;
    await world.show(`<input type="password" id="given" value="made-up-given"><input type="password" id="typed">
      <iframe src="${world.page(echo, 'b.test')}"></iframe><script>onmessage = ({ data }) => (document.title = data)</script>`);
    await mcp.call('browser_fill', { selector: '#inner', text: 'made-up-framed' });
    await mcp.call('browser_click', { selector: '#typed' });
    await mcp.call('browser_type_text', { text: 'made-up-пароль' });

    assert.equal(await mcp.evaluate('[given.value, typed.value, document.title, "made-up"].join(" ")'), '[masked] [masked] [masked] made-up');
    await mcp.evaluate('typed.type = "text"');
    assert.doesNotMatch(await mcp.call('browser_snapshot'), /made-up/);
  });

  it("hides a page's own tokens with no service, and leaves its other values", async () => {
    await world.show(`<script>
      document.cookie = 'sid=${token('cookie')}';
      document.cookie = 'zone=America/Argentina/Buenos_Aires';
      localStorage.user = JSON.stringify({ access_token: '${token('json')}', seen: '2030-01-02T03:04:05.000Z', mail: 'user123@example.test' });
      sessionStorage.x = '${token('tab')}';
    </script>`);
    assert.equal(
      await world.mcp.evaluate('[document.cookie, localStorage.user, sessionStorage.x].join(" ")'),
      'sid=[masked]; zone=America/Argentina/Buenos_Aires ' +
        '{"access_token":"[masked]","seen":"2030-01-02T03:04:05.000Z","mail":"user123@example.test"} [masked]',
    );
  });

  it('refuses a file that it cannot read, and names the cause', async () => {
    const mcp = (file) => run(program('cdp-agent'), ['mcp', '--secrets', file]);
    assertRefusal(await mcp(fileOf(Buffer.from('\ufeffsecret', 'utf16le'))), 2, /not UTF-8/);
    assertRefusal(await mcp('absent'), 1, /absent.*No such file/);
  });
});

describe('masking of stored logins', () => {
  const connect = useMcp();
  const world = useTasks();

  it("hides other sites' tokens, also those that another run stores later", async () => {
    const { api, sites } = world;
    await api.commit({
      cookies: [cookie('sid', token('first'), { domain: 'b.test', httpOnly: true })],
      local_storage: { [sites.origin('c.test')]: { jwt: token('second') } },
    });
    const mcp = await connect({ api });
    const echo = (...names) => mcp.visit(sites.serve(sites.origin(), { html: `<title>${names.map(token).join(' ')}</title>` }));

    assert.equal(await echo('first', 'second', 'third'), `[masked] [masked] ${token('third')}`);
    await api.commit({ cookies: [cookie('other', token('third'), { domain: 'b.test' })] });
    assert.equal(await echo('third'), '[masked]');
  });
});
