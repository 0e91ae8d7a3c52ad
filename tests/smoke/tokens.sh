# shellcheck shell=bash
# POST /tokens, and what a run token can and cannot do.

test_token_reads_and_commits_its_own_profile() {
	local token
	token=$(in_profile work mint '{"run_id":"task-1"}')
	as_run "$token" log_in
	as_run "$token" in_profile work with_header "X-User-Id: ${user:?}" expect_stored 1 a.test/sid=1
	in_profile work expect_stored 1 a.test/sid=1
	expect_stored 0 ''
}

test_token_lasts_an_hour_unless_told() {
	local order sent_at
	for order in '3600 ' '3600 {}' '120 {"ttl_seconds":120}'; do
		post /tokens "${order#* }"
		sent_at=$(date -d "$(reply_header Date)" +%s)
		expect ".expires_at - $sent_at - ${order% *} | fabs < 30" true
	done
}

is_turned_away() {
	as_run "$1" snapshot
	[[ $(last_status) != 200 ]]
}

test_expired_token_is_refused() {
	local token
	token=$(mint '{"ttl_seconds":1}')
	wait_for 30 is_turned_away "$token"
	refused 401 unauthorized as_run "$token" snapshot
	refused 401 unauthorized as_run "$token" commit 0 '' "$(sid 1)"
}

test_altered_token_is_refused() {
	local token narrow altered
	token=$(mint)
	narrow=$(mint '{"read_only":true}')
	for altered in "${token%.*}.${narrow#*.}" "${token%.*}" "${token%?}" x; do
		refused 401 unauthorized as_run "$altered" snapshot
		refused 401 unauthorized as_run "$altered" commit 0 '' "$(sid 1)"
		expect_header WWW-Authenticate Bearer
	done
}

test_token_reaches_no_other_user_tenant_or_profile() {
	local token header
	log_in
	token=$(as_neighbour mint)
	refused 403 forbidden as_run "$token" with_header "X-User-Id: $user" snapshot
	refused 403 forbidden as_run "$token" with_header "X-User-Id: $user" commit 1 '' "$(sid 2)"
	token=$(mint)
	for header in 'X-Tenant-Id: smoke' 'X-Profile: work'; do
		refused 403 forbidden as_run "$token" with_header "$header" snapshot
		refused 403 forbidden as_run "$token" with_header "$header" commit 0 '' "$(sid 2)"
	done
}

test_token_cannot_clear_list_or_mint() {
	local token
	log_in
	token=$(mint)
	refused 403 forbidden as_run "$token" call DELETE ''
	refused 403 forbidden as_run "$token" call DELETE '?site=a.test'
	refused 403 forbidden as_run "$token" call GET /profiles
	refused 403 forbidden as_run "$token" post /tokens '{}'
	refused 403 forbidden as_run "$token" with_header "X-User-Id: $user" with_header 'Authstate-Caller: internal' \
		call DELETE ''
}

test_read_only_token_cannot_commit() {
	local token
	log_in
	token=$(mint '{"read_only":true}')
	as_run "$token" expect_stored 1 a.test/sid=1
	refused 403 read_only as_run "$token" commit 1 '' "$(sid 2)"
}

test_token_with_sites_sees_no_other_in_any_reply() {
	local token seen='a.test/sid=1 https://x.a.test/k=1'
	log_in_widely
	token=$(mint '{"sites":["a.test"]}')
	as_run "$token" expect_stored 1 "$seen"
	expect .sites '["a.test"]'
	for _ in first retry; do
		as_run "$token" commit 1 '' '' '"writer":"w","sequence":1'
		expect_state 2 "$seen"
	done
	as_run "$(mint '{"sites":["x.a.test"]}')" expect_stored 2 https://x.a.test/k=1
}

test_token_with_sites_changes_no_other() {
	local token
	log_in
	token=$(mint '{"sites":["b.test"]}')
	as_run "$token" commit 1 "$(sid 1)" "$(sid_gone),$(items 2 b.test notb.test)"
	expect_skipped 'k:site_not_allowed sid:site_not_allowed'
	expect_stored 2 'a.test/sid=1 https://b.test/k=2'
}

test_token_with_sites_learns_only_of_their_clears() {
	call DELETE '?site=a.test&site=b.test'
	as_run "$(mint '{"sites":["x.a.test"]}')" snapshot
	expect .cleared_sites '{"x.a.test":1}'
}

test_etag_of_some_sites_is_not_that_of_all() {
	local token etag
	log_in_widely
	token=$(mint '{"sites":["b.test"]}')
	as_run "$token" snapshot
	etag=$(reply_header ETag)
	as_run "$token" with_header "If-None-Match: $etag" snapshot
	expect_status 304
	with_header "If-None-Match: $etag" snapshot
	expect_status 200
}

test_unclear_order_gets_no_token() {
	local order
	for order in '{"ttl_seconds":0}' '{"ttl_seconds":2592001}' '{"read_only":"true"}' '{"readonly":true}' \
		'{"sites":[]}' '{"sites":"a.test"}' '{"sites":["https://a.test"]}' '{"user_id":"x"}' \
		"{\"sites\":[$(seq -s , -f '"site-%.0f.test"' 1000)]}"; do
		refused 400 invalid_body post /tokens "$order"
	done
	refused 400 invalid_json post /tokens '{'
	refused 400 invalid_query post '/tokens?read_only=true' '{}'
}
