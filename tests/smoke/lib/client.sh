# shellcheck shell=bash
# Calls to the API. Each leaves its reply for reply, reply_header and the functions of expect.sh.
# The as_ and in_ functions run the rest of their arguments as another caller.

api=/api/v1/internal/auth-state
reply_status=

# Makes a user of its own the caller until this shell ends.
make_up_user() {
	user=smoke-$(od -An -N12 -tx1 /dev/urandom | tr -d ' ')
	identity=("X-User-Id: $user")
	credentials=("X-Internal-Token: $AUTHSTATE_TOKEN")
	make_scratch
	clear_at_exit
}

# Clears the caller's profiles when this shell ends.
clear_at_exit() {
	at_exit as_caller "$(printf '%s\n' "${identity[@]}")" with_credentials "${credentials[0]}" \
		call DELETE '?all_profiles=true'
}

# as_caller HEADERS COMMAND...
as_caller() {
	local identity=("$1")
	"${@:2}"
}

# with_credentials HEADERS COMMAND...
with_credentials() {
	local credentials=("$1")
	"${@:2}"
}

# with_header HEADER COMMAND...
with_header() {
	local identity=("${identity[@]}" "$1")
	"${@:2}"
}

as_neighbour() { as_caller "X-User-Id: $user-neighbour" "$@"; }
in_profile() { with_header "X-Profile: $1" "${@:2}"; }
minimally() { with_header 'Prefer: return=minimal' "$@"; }

# as_run TOKEN COMMAND...: with a run token and no other header.
as_run() { as_caller '' with_credentials "Authorization: Bearer $1" "${@:2}"; }

# request METHOD PATH [CURL-OPTION...]. Tokens stay off the command line, and away from proxies.
request() {
	: >"${scratch:?}/body"
	reply_status=$(printf '%s\n' "${credentials[@]}" "${identity[@]}" |
		curl -q --silent --show-error --globoff --noproxy '*' --max-time 60 --header @- --request "$1" "${@:3}" \
			--dump-header "$scratch/headers" --output "$scratch/body" --write-out '%{http_code}' \
			"${AUTHSTATE_URL%/}$2")
}

# call METHOD ROUTE [CURL-OPTION...]
call() { request "$1" "$api$2" "${@:3}"; }

# post ROUTE BODY, where @FILE stands for a file's contents.
post() { call POST "$1" --header 'Content-Type: application/json' --data-binary "$2"; }

snapshot() { call GET /snapshot; }

# commit BASE-VERSION BASE-MEMBERS NEW-MEMBERS [MORE-MEMBERS]
commit() { post /commit "{\"base_version\":$1,\"base_state\":{$2},\"new_state\":{$3}${4:+,$4}}"; }

# mint [BODY]: prints a run token.
mint() {
	post /tokens "${1-}"
	expect_status 200
	reply .token
}

# reply JQ-FILTER
reply() { jq --raw-output --compact-output "$1" "$scratch/body"; }
reply_text() { cat "$scratch/body"; }
reply_header() { sed -n "s/^$1: \(.*\)\r\$/\1/Ip" "$scratch/headers"; }
last_status() { echo "$reply_status"; }
