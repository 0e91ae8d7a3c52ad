# shellcheck shell=bash
# Members of states, as JSON text.

# sid VALUE [MORE-FIELDS]: one cookie of a.test.
sid() { echo "\"cookies\":[{\"name\":\"sid\",\"domain\":\"a.test\",\"value\":\"$1\"${2:+,$2}}]"; }

# sid_gone [OBSERVED-DOMAIN]: its tombstone.
sid_gone() {
	echo '"tombstones":{"cookies":[{"name":"sid","domain":"a.test"}]},' \
		"\"observed_scopes\":{\"cookie_domains\":[\"${1-a.test}\"]}"
}

sid_age() { echo "\"ages\":{\"cookies\":[{\"name\":\"sid\",\"domain\":\"a.test\",\"ms\":$1}]}"; }

# items VALUE HOST...: the key k in each host's localStorage.
items() {
	local host list=
	for host in "${@:2}"; do
		list+="${list:+,}\"https://$host\":{\"k\":\"$1\"}"
	done
	echo "\"local_storage\":{$list}"
}

# Stores sid=1 at version 1.
log_in() {
	commit 0 '' "$(sid 1)"
	expect_state 1 a.test/sid=1
}

# The same, with localStorage on a subdomain of a.test and on two other sites.
log_in_widely() {
	commit 0 '' "$(sid 1),$(items 1 x.a.test b.test nota.test)"
	expect_state 1 'a.test/sid=1 https://b.test/k=1 https://nota.test/k=1 https://x.a.test/k=1'
}
