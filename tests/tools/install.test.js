import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { EXECUTABLE, FLAGS } from '../harness/chromium.js';
import { contentsOf, filesHolding, filesUnder, modeOf, readText, scratchDir } from '../harness/files.js';
import { useTasks } from '../harness/fixtures.js';
import { allEnded, connectTo, field } from '../harness/mcp.js';
import { assertRefusal, assertStatus, cleanEnv, isRoot, output, program, run } from '../harness/programs.js';

const AGENT = program('cdp-agent');
const TOML_TO_JSON = 'import json, sys, tomllib; json.dump(tomllib.loads(sys.stdin.read()), sys.stdout, default=str)';
const SERVICE = { AUTHSTATE_URL: 'https://logins.test', AUTHSTATE_USER: 'ada' };
const AWKWARD = `a "b" 'c' \\d $e \`f\` #g\n[h]\t\x7f é 登录 😀`;
const EVENTS = ['SessionStart', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'Stop'];

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

const CLIENTS = {
  codex: {
    settings: '.codex/config.toml',
    guide: '.agents/skills/authstate-browser/SKILL.md',
    variable: 'CODEX_HOME',
    servers: async (input) => JSON.parse(await output('python3', ['-c', TOML_TO_JSON], { input })).mcp_servers,
    users: [
      '# My settings',
      'model   =  "o3"  # the good one',
      'notes = """',
      '[mcp_servers.browser]',
      'say \\""" twice""""',
      'since = 1979-05-27 07:32:00Z',
      '',
      '[ mcp_servers . "my docs" ]',
      "command = 'C:\\docs'",
      'args = [ # in order',
      '  ["mcp_servers.browser"], { a.b = -1_0e3 },',
      ']',
      '[[skills.config]]',
      'enabled = true',
      '[[skills.config]]',
      'enabled = false',
      '# [mcp_servers.browser]',
      '',
    ].join('\n'),
    taken: [
      '[mcp_servers.browser]\ncommand = "mine"\n',
      '[\'mcp_servers\'."br\\u006fwser"]\ncommand = "mine"\n',
      '[mcp_servers]\nbrowser = { command = "mine" }\n',
      'mcp_servers.browser.command = "mine"\n',
    ],
    damaged: [
      ['a = 1\nb = "open\n', /line 2 is not valid TOML/],
      ['a = [1,\n2\n[b]\n', /line 3 is not valid TOML/],
      ['model = o3\n', /line 1 is not valid TOML/],
      ['[a]\n[b]\n[a]\n', /line 3 defines something a second time/],
      ['mcp_servers = { a = { command = "b" } }\n', /line 1 must give the servers as \[tables\]/],
      [Buffer.from('\n# caf\xe9\n', 'latin1'), /line 2 is not UTF-8/],
    ],
    /** As the client saves the file, with a choice of the user's. */
    resave: (text) => `${text}\n[mcp_servers.browser.tools.browser_click]\napproval_mode = "approve"\n`,
  },
  claude: {
    settings: '.claude.json',
    guide: '.claude/skills/authstate-browser/SKILL.md',
    variable: 'CLAUDE_CONFIG_DIR',
    servers: async (text) => JSON.parse(text).mcpServers,
    users: [
      '{',
      '\t"big": 123456789012345678901234567890, "cost": 1.10, "odd": "\\ud800\\u0000\\/",',
      '\t"projects": { "/p": { "mcpServers": { "browser": {} } } },',
      '\t"mcpServers" : {',
      '\t\t"my docs": { "command": "docs" }',
      '\t},',
      '\t"last": []',
      '}',
      '',
    ].join('\n'),
    taken: ['{"mcpServers":{"browser":{"command":"mine"}}}', '{"mcpServers":{"br\\u006fwser":{"command":"mine"}}}'],
    damaged: [
      ['{"a": 1,}', /byte 8/],
      ['{"a": 1', /byte 7/],
      ['[]', /must be an object/],
      ['{"mcpServers": []}', /mcpServers must be an object/],
    ],
    resave: (text) => JSON.stringify({ numStartups: 1, ...JSON.parse(text) }, null, 4),
  },
};

/** A home folder for one client. */
class Home {
  dir = scratchDir();

  constructor(client) {
    Object.assign(this, { client, settings: this.path(CLIENTS[client].settings) });
    this.guide = this.path(CLIENTS[client].guide);
    this.manifest = this.path(`.${client}/authstate/manifest.json`);
    this.auditLog = this.path(`.${client}/authstate/audit.log`);
  }

  path(name) {
    return path.join(this.dir, name);
  }

  write(file, text) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return this;
  }

  try(args = [], env = {}) {
    return run(AGENT, ['install', this.client, '--home', this.dir, ...args], { env, cwd: this.dir });
  }

  /** Gives each entry's outcome. */
  async install(args = [], env = {}) {
    const { stdout, stderr } = assertStatus(await this.try(['--json', ...args], env), 0);
    this.said = stderr;
    return JSON.parse(stdout).entries.map(({ outcome }) => outcome);
  }

  async server(name = 'browser') {
    return (await CLIENTS[this.client].servers(readText(this.settings).replace(/^\ufeff/, '')))[name];
  }

  get audit() {
    return readText(this.auditLog).trimEnd().split('\n').map((line) => JSON.parse(line));
  }

  /** Differs after any write, even of the same bytes. */
  get stamps() {
    const stamp = ({ ino, ctimeMs }) => [ino, ctimeMs];
    return filesUnder(this.dir).map((file) => [file, ...stamp(fs.statSync(file))]);
  }
}

/** Asserts that `after` is `before` with one run of text put in, and gives that. */
function insertion(before, after) {
  let start = 0;
  while (start < before.length && before[start] === after[start]) start++;
  const end = start + after.length - before.length;
  assert.equal(after.slice(0, start) + after.slice(end), before);
  return after.slice(start, end);
}

for (const [client, { users, taken, damaged, resave, variable }] of Object.entries(CLIENTS)) {
  describe(`install ${client}`, () => {
    it('sets up a fresh home, and writes nothing the second time', async () => {
      const home = new Home(client);
      const env = { ...SERVICE, AUTHSTATE_TOKEN_FILE: 'token', AUTHSTATE_TOKEN: 'made-up-token' };
      const flags = ['--', '--timeout', '60', '--read-only'];

      assert.deepEqual(await home.install(flags, env), ['added', 'added']);
      const server = await home.server();
      assert.deepEqual([server.command, ...server.args], [AGENT, 'mcp', ...flags.slice(1)]);
      assert.deepEqual(server.env, { ...SERVICE, AUTHSTATE_TOKEN_FILE: home.path('token') });
      assert.match(home.said, /AUTHSTATE_TOKEN_FILE cannot be read/);
      assert.match(readText(home.guide), /^---\nname: authstate-browser\ndescription: .+\n---\n/);
      assert.equal(JSON.parse(readText(home.manifest)).sha256.guide, sha256(readText(home.guide)));
      assert.deepEqual(filesUnder(home.dir).sort(), [home.settings, home.guide, home.manifest].sort());
      assert.equal(modeOf(home.settings), 0o600);

      const stamps = home.stamps;
      assert.deepEqual(await home.install(flags, env), ['unchanged', 'unchanged']);
      assert.match((await home.try(flags, env)).stdout, /^unchanged +server browser in .*\nunchanged +guide in /);
      assert.deepEqual(home.stamps, stamps);
    });

    it("keeps the user's own text byte for byte, however it was saved", async () => {
      const crlf = users.replaceAll('\n', '\r\n');

      for (const before of [users, crlf, `\ufeff${crlf}`, users.trimEnd(), '', '\ufeff']) {
        const home = new Home(client);

        await home.write(home.settings, before).install();
        const first = readText(home.settings);
        assert.doesNotMatch(insertion(before, first), before.includes('\r') ? /[^\r]\n/ : /\r/);
        assert.deepEqual((await home.server()).args, ['mcp']);

        assert.deepEqual(await home.install(['--', '--read-only']), ['updated', 'unchanged']);
        insertion(before, readText(home.settings));
        assert.deepEqual((await home.server()).args, ['mcp', '--read-only']);
        await home.install();
        assert.equal(readText(home.settings), first);
      }
    });

    it('keeps a link a link, and its file at its mode', async () => {
      const home = new Home(client);
      const real = home.path('dotfiles/settings');

      home.write(real, users).write(home.path('.codex/other'), '');
      fs.chmodSync(real, 0o664);
      fs.symlinkSync(path.relative(path.dirname(home.settings), real), home.settings);
      await home.install();
      assert.ok(fs.lstatSync(home.settings).isSymbolicLink());
      assert.equal(modeOf(real), 0o664);
      assert.equal((await home.server()).command, AGENT);

      fs.rmSync(real);
      assertRefusal(await home.try(), 1, /cannot follow/);
      assert.ok(fs.lstatSync(home.settings).isSymbolicLink());
    });

    it("gives what root writes to the home's owner", { skip: !isRoot && 'needs root' }, async () => {
      const home = new Home(client);

      fs.chownSync(home.dir, 4321, 4322);
      await home.install();
      await home.install(['--', '--read-only']);
      for (const file of [home.settings, home.guide, home.manifest, path.dirname(home.guide)]) {
        assert.deepEqual([fs.statSync(file).uid, fs.statSync(file).gid], [4321, 4322]);
      }
    });

    it('changes nothing if a file is damaged', async () => {
      for (const [text, fault] of damaged) {
        const home = new Home(client);
        const stamps = home.write(home.settings, text).stamps;
        const result = await home.try();

        assertRefusal(result, 1, fault);
        assert.ok(result.stderr.includes(home.settings));
        assert.deepEqual(home.stamps, stamps);
      }
      const home = new Home(client);
      assertRefusal(await home.write(home.manifest, '{').try(), 1, /manifest\.json/);
      assert.deepEqual(filesUnder(home.dir), [home.manifest]);
    });

    it("leaves the user's own server of that name alone", async () => {
      for (const text of taken) {
        const home = new Home(client);

        assert.deepEqual(await home.write(home.settings, text).install(), ['foreign', 'added']);
        assert.match(home.said, /server browser in .* is your own.*--name/);
        assert.equal(readText(home.settings), text);

        assert.deepEqual(await home.install(['--name', 'ours']), ['added', 'unchanged']);
        assert.equal((await home.server()).command, 'mine');
        assert.equal((await home.server('ours')).command, AGENT);
      }
    });

    it('upgrades what is untouched, even after the client has saved the file', async () => {
      const home = new Home(client);

      await home.install();
      const [guide, manifest] = [readText(home.guide), readText(home.manifest)];
      home.write(home.guide, 'an older guide').write(home.settings, resave(readText(home.settings)));
      home.write(home.manifest, manifest.replace(sha256(guide), sha256('an older guide')));
      const { tools } = await home.server();

      assert.deepEqual(await home.install(['--', '--read-only']), ['updated', 'updated']);
      assert.equal(readText(home.guide), guide);
      assert.deepEqual((await home.server()).args, ['mcp', '--read-only']);
      assert.deepEqual((await home.server()).tools, tools);
      assert.ok(!fs.existsSync(home.auditLog));
    });

    it('leaves what was edited, and notes it once with both hashes', async () => {
      const home = new Home(client);

      await home.install();
      const [guide, settings, manifest] = [home.guide, home.settings, home.manifest].map(readText);
      const edited = { guide: `${guide}Be brief.\n`, settings: settings.replace('"mcp"', '"mcp", "--headed"') };
      home.write(home.guide, edited.guide).write(home.settings, edited.settings);

      assert.deepEqual(await home.install(['--', '--read-only']), ['edited', 'edited']);
      assert.match(home.said, /you have changed the server browser[^]*you have changed the guide/);
      assert.deepEqual([home.guide, home.settings, home.manifest].map(readText), [...Object.values(edited), manifest]);
      const [ofServer, ofGuide] = home.audit;
      assert.deepEqual([ofGuide.file, ofGuide.ours, ofGuide.found], [home.guide, sha256(guide), sha256(edited.guide)]);
      assert.equal(ofServer.ours, JSON.parse(manifest).sha256['server browser']);
      assert.deepEqual(filesHolding(home.dir, ofServer.found, ofGuide.found), [home.auditLog]);

      const stamps = home.stamps;
      assert.deepEqual(await home.install(), ['edited', 'edited']);
      assert.deepEqual(home.stamps, stamps);

      home.write(home.settings, settings).write(home.guide, 'mine');
      assert.deepEqual(await home.install(['--', '--read-only']), ['updated', 'edited']);
      assert.equal(home.audit.length, 3);
      fs.rmSync(home.guide);
      assert.deepEqual(await home.install(['--', '--read-only']), ['unchanged', 'added']);
    });

    it('passes on the allowlist while it is set', async () => {
      const home = new Home(client);

      await home.install([], { BROWSER_ALLOWED_HOSTS: '.a.test,b.test' });
      assert.deepEqual((await home.server()).env, { BROWSER_ALLOWED_HOSTS: '.a.test,b.test' });
      assert.deepEqual(await home.install(), ['updated', 'unchanged']);
      assert.doesNotMatch(readText(home.settings), /BROWSER_ALLOWED_HOSTS/);
    });

    it('passes on the guards that are set by variables, and says that an update replaces them', async () => {
      const home = new Home(client);
      const guards = {
        AUTHSTATE_WORKSPACE: home.dir,
        AUTHSTATE_CONSENT: 'ask',
        AUTHSTATE_PROXY: 'http://proxy.test:8888',
        AUTHSTATE_SECRETS: path.join(scratchDir(), 'secrets'),
      };
      fs.writeFileSync(guards.AUTHSTATE_SECRETS, 'made-up-secret');

      await home.install([], guards);
      assert.deepEqual((await home.server()).env, guards);
      await home.install();
      assert.match(home.said, /only the flags and variables of this call/);
      assertRefusal(await home.try(['--timeout', '60']), 2, /\[-- MCP-FLAGS/);
    });

    it('writes no token, and says what to do about one', async () => {
      const home = new Home(client);

      assertRefusal(await home.try([], SERVICE), 2, /needs a token; set .*AUTHSTATE_TOKEN_FILE/);
      await home.install([], { ...SERVICE, AUTHSTATE_TOKEN: 'made-up-token' });
      assert.match(home.said, /started with AUTHSTATE_TOKEN set; or save the token .* AUTHSTATE_TOKEN_FILE/);
      assert.deepEqual(filesHolding(home.dir, 'made-up-token'), []);
      if (client === 'codex') assert.ok((await home.server()).env_vars.includes('AUTHSTATE_TOKEN'));

      // The file with the stronger token is not what this environment uses.
      await home.install([], { ...SERVICE, AUTHSTATE_RUN_TOKEN: 'made-up-token', AUTHSTATE_TOKEN_FILE: 'token' });
      assert.deepEqual((await home.server()).env, SERVICE);
    });

    it('keeps text as text', async () => {
      const home = new Home(client);

      await home.install(['--', '--dir', AWKWARD], { AUTHSTATE_CHROMIUM: AWKWARD });
      const { args, env } = await home.server();
      assert.deepEqual([args, env], [['mcp', '--dir', AWKWARD], { AUTHSTATE_CHROMIUM: AWKWARD }]);
      assert.deepEqual(await home.install(['--', '--dir', AWKWARD], env), ['unchanged', 'unchanged']);
    });

    it('refuses what the server would refuse', async () => {
      const home = new Home(client);

      assertRefusal(await home.try(['--', '--final']), 2, /mcp' would not start: Unknown option --final/);
      assertRefusal(await home.try(['--', '--timeout', 'soon']), 2, /--timeout must be a whole number/);
      assertRefusal(await home.try(['--', '--consent', 'maybe']), 2, /--consent must be/);
      assertRefusal(await home.try(['stray']), 2, /not 'stray'/);
      assertRefusal(await home.try([], { AUTHSTATE_URL: 'logins.test' }), 2, /--url/);
      assertRefusal(await home.try(['--name', 'a.b']), 2, /--name must be/);
      if (client === 'claude') assertRefusal(await home.try(['--', '--dir', '${HOME}']), 2, /for a variable/);
      else assertRefusal(await home.try(['--hooks-only']), 2, /not for Codex/);
      assert.match((await home.try(['--', '--help'])).stdout, /^Usage: cdp-agent mcp/);
      assert.deepEqual(contentsOf(home.dir), {});
    });

    it("follows the client's own variable, unless a home is given", async () => {
      const [home, moved] = [new Home(client), scratchDir()];
      const env = { HOME: scratchDir(), [variable]: moved };

      await home.install([], env);
      assert.deepEqual(filesUnder(moved), []);
      await output(AGENT, ['install', client], { env });
      assert.equal(readText(path.join(moved, path.basename(home.settings))), readText(home.settings));
    });

    it('loses no entry when run several times at once', async () => {
      const home = new Home(client);
      const names = ['a', 'b', 'c', 'd', 'e', 'f'];

      await Promise.all(names.map((name) => home.install(['--name', name])));
      assert.deepEqual(Object.keys(await CLIENTS[client].servers(readText(home.settings))).sort(), names);
    });
  });
}

describe('install claude --hooks-only', () => {
  const mine = { matcher: 'Edit', hooks: [{ type: 'command', command: 'lint' }] };
  const hooksOf = (home) => JSON.parse(readText(home.path('.claude/settings.json'))).hooks;
  const withHooks = (hooks) => {
    const home = new Home('claude');
    return home.write(home.path('.claude/settings.json'), JSON.stringify({ hooks }, null, 2));
  };

  it("adds a hook for each event beside the user's, and replaces only its own", async () => {
    const home = withHooks({ PreToolUse: [mine], Stop: [] });

    assert.deepEqual(await home.install(['--hooks-only']), Array(5).fill('added'));
    assert.deepEqual(await home.install(['--hooks-only', '--', '--wait', '9']), Array(5).fill('updated'));
    const hooks = hooksOf(home);
    assert.equal(readText(home.path('.claude/settings.json')), JSON.stringify({ hooks }, null, 2));
    assert.deepEqual(hooks.PreToolUse.shift(), mine);
    for (const event of EVENTS) {
      const [{ matcher, hooks: calls }, ...more] = hooks[event];
      assert.deepEqual([matcher, more], [event.includes('Tool') ? 'mcp__.*|Bash' : undefined, []]);
      assert.match(calls[0].command, /cdp-agent'? hook --wait 9$/);
    }
    assert.ok(![home.settings, home.guide].some((file) => fs.existsSync(file)));

    const stamps = home.stamps;
    assert.deepEqual(await home.install(['--hooks-only', '--', '--wait', '9']), Array(5).fill('unchanged'));
    assertRefusal(await home.try(['--hooks-only', '--', '--headed']), 2, /hook' would not start/);
    assert.deepEqual(home.stamps, stamps);
  });

  it('does not call the hook twice where the user calls it', async () => {
    const own = [{ hooks: [{ type: 'command', command: 'cdp-agent hook' }] }];
    const home = withHooks({ Stop: own });

    assert.deepEqual(await home.install(['--hooks-only']), [...Array(4).fill('added'), 'foreign']);
    assert.deepEqual(hooksOf(home).Stop, own);
  });

  it('gives the shell each word as it is', async () => {
    const home = new Home('claude');
    const called = home.path(`${AWKWARD}/cdp-agent`);
    const args = ['install', 'claude', '--home', home.dir, '--hooks-only', '--', '--dir', AWKWARD];

    fs.mkdirSync(path.dirname(called));
    fs.symlinkSync(AGENT, called);
    await output(called, args);
    assert.doesNotMatch(await output(called, args), /added/);
    const words = await output('sh', ['-c', `printf '%s|' ${hooksOf(home).Stop[0].hooks[0].command}`]);
    assert.equal(words, `${called}|hook|--dir|${AWKWARD}|`);
  });
});

describe('the server that install registers', () => {
  const world = useTasks();

  for (const client of Object.keys(CLIENTS)) {
    it(`starts logged in, with only what ${client} is told`, async () => {
      const { api, bank } = world;
      const home = new Home(client);
      const flags = ['--', '--consent', 'allow', ...FLAGS.map((flag) => `--chromium-arg=${flag}`)];

      await api.commit(bank.newLogin());
      await home.write(home.path('token'), `${api.token}\n`).install(flags, {
        AUTHSTATE_URL: api.url,
        AUTHSTATE_USER: api.user,
        AUTHSTATE_TOKEN_FILE: 'token',
        AUTHSTATE_CHROMIUM: EXECUTABLE,
      });
      assert.equal(home.said, '');

      const { command, args, env } = await home.server();
      const cwd = scratchDir();
      const link = await connectTo({ command, args, cwd, env: cleanEnv(env) });
      try {
        const { content } = await link.send('browser_navigate', { url: bank.accountUrl });
        assert.match(field(content[0].text, 'Title'), /signed in/);

        const { tools } = await link.client.listTools();
        for (const [named] of readText(home.guide).matchAll(/browser_\w+/g)) {
          assert.ok(tools.some(({ name }) => name === named), `the guide names ${named}`);
        }
      } finally {
        const { pid } = JSON.parse(await output(AGENT, ['status', '--json'], { cwd }));
        await link.client.close();
        await allEnded([pid]);
      }
    });
  }
});
