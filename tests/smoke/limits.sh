# shellcheck shell=bash
# The limits on a host, a profile, a request and nesting.

host_bytes=${AUTHSTATE_MAX_HOST_BYTES:-16777216}
profile_bytes=${AUTHSTATE_MAX_PROFILE_BYTES:-33554432}
request_bytes=${AUTHSTATE_MAX_REQUEST_BYTES:-67108864}
depth=${AUTHSTATE_MAX_DEPTH:-64}

# repeat COUNT CHARACTER
repeat() { head -c "$1" /dev/zero | tr '\0' "$2"; }

# commit_bytes BYTES HOST...: gives each host an entry of this size, with its key and its value's quotes.
commit_bytes() {
	local host comma=
	{
		printf '{"base_version":0,"base_state":{},"new_state":{"local_storage":{'
		for host in "${@:2}"; do
			printf '%s"https://%s":{"k":"' "$comma" "$host"
			repeat $(($1 - 3)) x
			printf '"}'
			comma=,
		done
		printf '}}}'
	} >"${scratch:?}/large"
	minimally post /commit "@$scratch/large"
}

test_host_over_its_limit_is_named() {
	log_in
	refused 413 host_too_large commit_bytes $((host_bytes + 1)) b.test
	expect_detail "b.test would be over the limit of $host_bytes bytes"
	expect_header X-Limited-Host b.test
}

test_host_at_its_limit_is_stored_and_takes_no_more_on_any_port() {
	commit_bytes "$host_bytes" b.test
	snapshot
	expect '.state.local_storage[].k | length' $((host_bytes - 3))
	refused 413 host_too_large commit 1 '' "$(items 1 b.test:8443)"
	refused 413 host_too_large minimally commit 1 '' '"cookies":[{"name":"n","value":"v","domain":"b.test"}]'
	minimally commit 1 '' "$(items 1 x.b.test)"
	expect .version 2
}

test_profile_over_its_limit_is_refused() {
	local count=$((profile_bytes / host_bytes + 1)) hosts
	mapfile -t hosts < <(seq -f 'h%.0f.test' "$count")
	log_in
	refused 413 profile_too_large commit_bytes $((profile_bytes / count + 1)) "${hosts[@]}"
	expect_detail "$profile_bytes bytes"
}

test_request_over_its_limit_is_refused() {
	log_in
	refused 413 request_too_large commit_bytes "$request_bytes" b.test
}

# nested LEVELS: a database that takes the whole commit to this depth.
nested() { echo "\"indexed_db\":{\"https://a.test\":{\"db\":$(repeat $(($1 - 4)) '[')$(repeat $(($1 - 4)) ']')}}"; }

test_nesting_is_taken_up_to_its_limit() {
	refused 400 too_deep commit 0 '' "$(nested $((depth + 1)))"
	expect_detail "$depth levels"
	minimally commit 0 '' "$(nested "$depth")"
	expect .version 1
}
