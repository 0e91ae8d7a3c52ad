# shellcheck shell=bash
# POST /commit: its replies and its refusals.

test_every_commit_adds_one_to_the_version() {
	log_in
	commit 1 '' '' '"run_id":"idle"'
	expect_state 2 a.test/sid=1
	expect 'has("skipped")' false
}

test_minimal_reply_leaves_the_state_out() {
	log_in
	minimally commit 1 '' "$(items 1 x.a.test),$(sid_gone b.test)"
	expect '[.version, has("state")]' '[2,false]'
	expect .skipped '[{"kind":"cookies","key":{"name":"sid","domain":"a.test","path":"/"},"reason":"not_observed"}]'
	expect_header Preference-Applied return=minimal
	expect_stored 2 'a.test/sid=1 https://x.a.test/k=1'
}

test_chunked_body_is_read() {
	with_header 'Transfer-Encoding: chunked' log_in
}

commit_alone() {
	make_scratch
	minimally commit 0 '' "\"local_storage\":{\"https://a.test\":{\"$1\":\"\"}}"
	expect_status 200
}

test_first_commits_at_once_lose_nothing() {
	local key pid pids=()
	for key in {1..16}; do
		commit_alone "$key" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	snapshot
	expect '[.version, (.state.local_storage[] | length)]' '[16,16]'
}

test_base_above_the_version_is_refused() {
	refused 409 base_ahead commit 1 '' "$(sid 2)"
	log_in
	refused 409 base_ahead commit 2 '' "$(sid 2)"
}

test_malformed_json_is_refused_at_its_byte() {
	log_in
	refused 400 invalid_json post /commit '{"base_version":1,}'
	expect_detail 'byte 18'
	refused 400 invalid_json post /commit ''
	refused 400 invalid_json post /commit '{"base_version":1,"base_state":{},"new_state":{}} x'
	refused 400 invalid_json commit 1 '' "$(sid $'\xff')"
	refused 400 invalid_json commit NaN '' ''
}

# refused_at POINTER COMMIT-ARGUMENT...
refused_at() {
	refused 400 invalid_body commit "${@:2}"
	expect_detail "$1 "
	same 'quoted values' "$(reply_text | grep -c secret)" 0
}

test_wrong_shape_is_refused_at_its_pointer() {
	log_in
	refused_at /base_version null '' ''
	refused_at /base_version -1 '' ''
	refused_at /base_version '"1"' '' ''
	refused_at /user_id 1 '' '' '"user_id":"secret"'
	refused_at /base_state/origins 1 '"origins":[]' ''
	refused_at /new_state/cookies/0/value 1 '' '"cookies":[{"name":"n","domain":"a.test","value":["secret"]}]'
	refused_at /new_state/cookies/0/domain 1 '' '"cookies":[{"name":"n","domain":"secret:80","value":""}]'
	refused_at '/new_state/local_storage/https:~1~1a.test~1x' 1 '' "$(sid 2),$(items secret a.test/x)"
	refused_at /new_state/ages/cookies/0/ms 1 '' "$(sid 2),$(sid_age -1)"
	refused_at /sequence 1 '' "$(sid 2)" '"writer":"w"'
	refused_at /writer 1 '' "$(sid 2)" '"sequence":1'
}
