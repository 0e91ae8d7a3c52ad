// The demo site's page. At /login it logs in first; everywhere, it shows whom the server takes it for.

/** @returns {Promise<void>} */
async function logIn() {
  const reply = await fetch('/api/login', { method: 'POST' });
  localStorage.setItem('token', await reply.text());
}

/** @returns {Promise<string | null>} The user's name, if the server accepts both the cookie and the token. */
async function fetchName() {
  const reply = await fetch('/api/name', {
    headers: { Authorization: `Bearer ${localStorage.getItem('token')}` },
  });
  return reply.ok ? reply.text() : null;
}

/**
 * The title is the part of a page that Chromium's list of tabs shows.
 * @param {string} verdict
 */
function show(verdict) {
  document.querySelector('h1')?.replaceChildren(`You are ${verdict}`);
  document.title = `Demo: ${verdict}`;
}

if (location.pathname === '/login') await logIn();
const user = await fetchName();
show(user ? `logged in as ${user}` : 'logged out');
