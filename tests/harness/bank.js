import { cookie } from './state.js';

const HOST = 'bank.test';

/**
 * A site with single-use refresh tokens, which it keeps both in a cookie and in localStorage. Each visit to the
 * account page spends the token for a new one. Showing a spent token ends the login for every browser.
 */
export class Bank {
  /** The one token that is good, if there is a login. */
  token;
  #issued = 0;

  constructor(sites) {
    const origin = sites.origin(HOST);
    const refreshUrl = sites.serve(origin, (request) => this.#refresh(request.headers));
    const page = (script) => `<body><script>${script}</script>`;

    this.origin = origin;
    this.signInUrl = sites.serve(origin, () => ({
      headers: this.#issue(),
      html: page(`localStorage.refresh = '${this.token}'`),
    }));
    // It forgets the login in the browser only, so a copy that survives elsewhere would still be signed in.
    this.signOutUrl = sites.serve(origin, {
      headers: { 'Set-Cookie': 'refresh=; Max-Age=0' },
      html: page('localStorage.clear()'),
    });
    this.accountUrl = sites.serve(origin, {
      html: page(`
        const request = new XMLHttpRequest();
        request.open('POST', '${refreshUrl}', false);
        request.setRequestHeader('X-Refresh', localStorage.refresh ?? '');
        request.send();
        if (request.status === 200) localStorage.refresh = request.responseText;
        document.title = request.status === 200 ? 'signed in' : request.responseText;`),
    });
  }

  /** Starts a login with no browser, and returns the state that holds it. */
  newLogin() {
    this.#issue();
    return {
      cookies: [cookie('refresh', this.token, { domain: HOST, httpOnly: true })],
      local_storage: { [this.origin]: { refresh: this.token } },
    };
  }

  signIn(browser) {
    return browser.visit(this.signInUrl);
  }

  signOut(browser) {
    return browser.visit(this.signOutUrl);
  }

  /** Visits the account page, which says 'signed in', 'signed out', or what was wrong with the tokens. */
  use(browser) {
    return browser.visit(this.accountUrl);
  }

  /** Whether the store holds both copies of the good token. */
  async isStoredIn(api) {
    const { cookies, local_storage: storage } = (await api.snapshot()).state;
    return cookies.some(({ value }) => value === this.token) && storage[this.origin]?.refresh === this.token;
  }

  #issue() {
    this.token = `token-${++this.#issued}`;
    return { 'Set-Cookie': `refresh=${this.token}; HttpOnly` };
  }

  #refresh({ cookie: line = '', 'x-refresh': stored }) {
    const sent = /\brefresh=([\w-]+)/.exec(line)?.[1];
    if (!sent && !stored) return { status: 401, body: 'signed out' };
    if (sent === this.token && stored === this.token) return { headers: this.#issue(), body: this.token };
    const body = `revoked: wanted ${this.token}, got cookie ${sent} and storage ${stored}`;
    this.token = null;
    return { status: 401, body };
  }
}
