"""What a capable team would write instead of authstated: one sealed blob for each user, and no validation.

Its snapshots are spliced unparsed. Its commits are a three-way merge, without ages, retries or limits.
"""

import os

import asyncpg
import ujson
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from fastapi import FastAPI, Request, Response

BASE = "/api/v1/internal/auth-state"
NONCE_BYTES = 12
EMPTY = b'{"cookies":[],"local_storage":{}}'
READ = "SELECT version, sealed FROM baseline_states WHERE tenant_id = $1 AND user_id = $2"
LOCK = READ + " FOR NO KEY UPDATE"
CREATE = "INSERT INTO baseline_states (tenant_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING"
SAVE = "UPDATE baseline_states SET version = $3, sealed = $4, updated_at = now() WHERE tenant_id = $1 AND user_id = $2"

app = FastAPI(openapi_url=None)
cipher = AESGCM(bytes.fromhex(os.environ["BASELINE_KEY"]))


class Connection(asyncpg.Connection):
    async def reset(self, *, timeout=None):
        """No request leaves a setting behind, so the pool is spared a round trip after each."""


@app.on_event("startup")
async def connect():
    app.state.pool = await asyncpg.create_pool(
        os.environ["BASELINE_DATABASE_URL"], min_size=8, max_size=8, connection_class=Connection
    )


def owner_of(request):
    return request.headers.get("x-tenant-id", "default"), request.headers["x-user-id"]


def seal(owner, plain):
    nonce = os.urandom(NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, ",".join(owner).encode())


def unseal(owner, sealed):
    if not sealed:
        return EMPTY
    return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], ",".join(owner).encode())


def reply(owner, version, state):
    head = ujson.dumps({"tenant_id": owner[0], "user_id": owner[1], "version": version, "schema_version": 1}).encode()
    body = b"".join((head[:-1], b',"state":', state, b"}")) if state else head
    return Response(body, media_type="application/json", headers={"Cache-Control": "no-store"})


def cookie_key(cookie):
    return cookie["name"], cookie["domain"], cookie.get("path", "/")


def by_key(state):
    return {cookie_key(cookie): cookie for cookie in state.get("cookies", ())}


def merge_cookies(current, base, new):
    stored, before = by_key(current), by_key(base)
    observed = set(new.get("observed_scopes", {}).get("cookie_domains", ()))
    for key in map(cookie_key, new.get("tombstones", {}).get("cookies", ())):
        if key[1] in observed and key in stored and stored[key]["value"] == before.get(key, {}).get("value"):
            del stored[key]
    for key, cookie in by_key(new).items():
        if cookie != before.get(key):
            stored[key] = cookie
    current["cookies"] = list(stored.values())


def merge_storage(current, base, new):
    stored, before = current["local_storage"], base.get("local_storage", {})
    observed = set(new.get("observed_scopes", {}).get("local_storage_origins", ()))
    for tombstone in new.get("tombstones", {}).get("local_storage", ()):
        origin, key = tombstone["origin"], tombstone["key"]
        items = stored.get(origin, {})
        if origin in observed and key in items and items[key] == before.get(origin, {}).get(key):
            del items[key]
    for origin, items in new.get("local_storage", {}).items():
        old = before.get(origin, {})
        if items != old:
            stored.setdefault(origin, {}).update(item for item in items.items() if item[1] != old.get(item[0]))


@app.get(BASE + "/snapshot")
async def snapshot(request: Request):
    owner = owner_of(request)
    version, sealed = await app.state.pool.fetchrow(READ, *owner) or (0, None)
    return reply(owner, version, unseal(owner, sealed))


@app.post(BASE + "/commit")
async def commit(request: Request):
    owner = owner_of(request)
    body = ujson.loads(await request.body())
    async with app.state.pool.acquire() as connection, connection.transaction():
        row = await connection.fetchrow(LOCK, *owner)
        if not row:
            await connection.execute(CREATE, *owner)
            row = await connection.fetchrow(LOCK, *owner)
        version, current = row["version"] + 1, ujson.loads(unseal(owner, row["sealed"]))
        merge_cookies(current, body["base_state"], body["new_state"])
        merge_storage(current, body["base_state"], body["new_state"])
        state = ujson.dumps(current, ensure_ascii=False, escape_forward_slashes=False).encode()
        await connection.execute(SAVE, *owner, version, seal(owner, state))
    return reply(owner, version, None if request.headers.get("prefer") == "return=minimal" else state)
