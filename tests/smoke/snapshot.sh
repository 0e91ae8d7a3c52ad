# shellcheck shell=bash
# GET /snapshot, and what comes back of a state.

test_unknown_user_is_empty_and_gets_no_row() {
	snapshot
	expect 'del(.user_id, .state)' '{"tenant_id":"default","version":0,"schema_version":1}'
	expect .user_id "${user:?}"
	expect '.state | del(.tombstones)' \
		'{"cookies":[],"local_storage":{},"observed_scopes":{"cookie_domains":[],"local_storage_origins":[]}}'
	expect .state.tombstones '{"cookies":[],"local_storage":[]}'
	expect_header Content-Type application/json
	expect_header Cache-Control no-store
	call GET /profiles
	expect .profiles '[]'
}

test_etag_holds_until_the_next_write() {
	local etag write
	for write in log_in 'call DELETE ?site=b.test' 'call DELETE ?all_profiles=true'; do
		snapshot
		etag=$(reply_header ETag)
		with_header "If-None-Match: \"other\", W/$etag" snapshot
		expect_status 304
		expect_header ETag "$etag"
		same body "$(reply_text)" ''
		$write
		with_header "If-None-Match: $etag" snapshot
		expect_status 200
	done
}

test_commit_gives_the_etag_of_its_result() {
	log_in
	with_header "If-None-Match: $(reply_header ETag)" snapshot
	expect_status 304
}

# jq would change this text, so the reply is searched as bytes.
test_text_and_unknown_fields_come_back_exactly() {
	local cookie='{"name":"","domain":".A.test","value":"\u00e9é","expires":1.10e9,"new":[18446744073709551616]}'
	local storage='{"":"","__proto__":"\ud836\udc00","a\u0000b":"\u0000","\ud800":"\udfff"}'
	commit 0 '' "\"cookies\":[$cookie],\"local_storage\":{\"HTTPS://A.test:443/\":$storage}"
	snapshot
	same state "$(reply_text | sed 's/.*"state":{//; s/,"observed_scopes".*//')" \
		"\"cookies\":[$cookie],\"local_storage\":{\"https://a.test\":$storage}"
}

test_other_kinds_of_storage_appear_when_they_have_entries() {
	commit 0 '' '"session_storage":{"https://a.test":{"k":"1"}},"indexed_db":{"https://a.test":{"db":[0,null]}}'
	snapshot
	expect '.state | [.session_storage, .indexed_db]' '[{"https://a.test":{"k":"1"}},{"https://a.test":{"db":[0,null]}}]'
	commit 1 '' '"tombstones":{"indexed_db":[{"origin":"https://a.test","key":"db"}]},
		"observed_scopes":{"indexed_db_origins":["https://a.test"]}'
	expect '.state | keys' '["cookies","local_storage","observed_scopes","session_storage","tombstones"]'
	expect '[.state | .observed_scopes[][], .tombstones[][]]' '[]'
}
