# shellcheck shell=bash
# The 500s and 503s. Causing them needs a stack that may be broken.

if [[ -z ${SMOKE_STACK-} ]]; then
	echo "skipped faults: SMOKE_STACK is not set"
	return
fi

# sql STATEMENT, in which :'user' is the made-up user.
sql() {
	(
		use_stack "$SMOKE_STACK"
		psql -Xq -v ON_ERROR_STOP=1 -v user="${user:?}" "$AUTHSTATE_DATABASE_URL" <<<"$1"
	)
}

# without SERVICE COMMAND...
without() {
	at_exit use_stack "$SMOKE_STACK"
	authstate-local down "$SMOKE_STACK" "$1"
	"${@:2}"
	authstate-local up "$SMOKE_STACK" >/dev/null
}

# expect_outage SERVICE CODE
expect_outage() {
	log_in
	refused 503 "$2" without "$1" commit 1 '' "$(sid 2)"
	expect_header Retry-After 1
	refused 503 "$2" without "$1" as_run "$(mint)" commit 1 '' "$(sid 2)"
	refused 503 "$2" without "$1" request GET /healthz
}

test_database_is_away() { expect_outage postgres database_unavailable; }
test_workers_are_away() { expect_outage authstated service_unavailable; }

test_write_that_the_database_refuses_is_undone() {
	log_in
	sql "ALTER TABLE user_auth_states ADD CONSTRAINT smoke CHECK (user_id <> :'user') NOT VALID"
	at_exit sql 'ALTER TABLE user_auth_states DROP CONSTRAINT smoke'
	refused 500 internal commit 1 '' "$(sid 2)"
}

# flip TABLE COLUMN: damages the user's rows, or mends them again.
flip() { sql "UPDATE $1 SET $2 = set_byte($2, 40, get_byte($2, 40) # 1) WHERE user_id = :'user'"; }

# while_damaged TABLE COLUMN COMMAND...
while_damaged() {
	flip "$1" "$2"
	"${@:3}"
	flip "$1" "$2"
}

# expect_damage_kept_until_cleared TABLE COLUMN
expect_damage_kept_until_cleared() {
	log_in
	refused 500 unreadable_state while_damaged "$@" snapshot
	refused 500 unreadable_state while_damaged "$@" minimally commit 1 '' "$(sid 2)"
	flip "$@"
	call DELETE ''
	expect_stored 2 ''
}

test_head_is_damaged() { expect_damage_kept_until_cleared user_auth_states encrypted_state; }
test_site_is_damaged() { expect_damage_kept_until_cleared user_auth_sites encrypted_entries; }
