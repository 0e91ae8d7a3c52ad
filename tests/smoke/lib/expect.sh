# shellcheck shell=bash
# Assertions. The first that fails ends the test.

# same WHAT ACTUAL EXPECTED
same() {
	[[ $2 == "$3" ]] && return
	local frame=0
	echo "$1: expected '${3:0:500}', got '${2:0:500}'" >&2
	while caller "$frame"; do frame=$((frame + 1)); done | grep ' test_' >&2
	exit 1
}

expect_status() {
	[[ $(last_status) == "$1" ]] || same status "$(last_status) $(reply_text | head -c 300)" "$1"
}

expect_header() { same "$1" "$(reply_header "$1")" "$2"; }

# expect JQ-FILTER VALUE: the call succeeded, and this is in its reply.
expect() {
	expect_status 200
	same "$1" "$(reply "$1")" "$2"
}

# expect_state VERSION ENTRIES: the reply's cookies and localStorage, each as SCOPE/NAME=VALUE, sorted.
expect_state() {
	expect '[.version] + ([(.state.cookies[] | "\(.domain)/\(.name)=\(.value)"),
		(.state.local_storage | to_entries[] | .key + "/" + (.value | to_entries[] | "\(.key)=\(.value)"))]
		| sort) | map(tostring) | join(" ")' "$1${2:+ $2}"
}

# The same, for what is stored.
expect_stored() {
	snapshot
	expect_state "$@"
}

# expect_skipped CHANGES: each as NAME:REASON.
expect_skipped() {
	expect '[.skipped[]? | "\(.key.name // .key.key):\(.reason)"] | join(" ")' "$1"
}

# expect_problem STATUS CODE
expect_problem() {
	expect_status "$1"
	expect_header Content-Type application/problem+json
	expect_header Cache-Control no-store
	same problem "$(reply '[.status, .code, .title > "", .detail > ""]')" "[$1,\"$2\",true,true]"
}

expect_detail() {
	[[ $(reply .detail) == *"$1"* ]] || same detail "$(reply .detail)" "... $1 ..."
}

# Prints all that the API shows of the caller, and keeps the last reply.
fingerprint() {
	local scratch=$scratch/fingerprint route
	mkdir -p "$scratch"
	for route in /snapshot /profiles; do
		call GET "$route"
		expect_status 200
		reply_header ETag
		reply_text
	done
}

# refused STATUS CODE COMMAND...: the call gets this error, and changes nothing of the caller's.
refused() {
	local before
	before=$(fingerprint)
	"${@:3}"
	expect_problem "$1" "$2"
	same "what is stored after the refusal" "$(fingerprint)" "$before"
}
