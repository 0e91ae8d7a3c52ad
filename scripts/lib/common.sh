# shellcheck shell=bash
# Messages, waiting and cleaning up, for the scripts that source this.

say() {
	printf '\n==> %s\n' "$*"
}

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# quietly LOG COMMAND...: sends the command's output to LOG, and shows the end of it only on failure.
quietly() {
	local log=$1
	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	fail "this failed: $*"
}

# wait_for SECONDS COMMAND...: repeats the command until it succeeds, or the time is up.
wait_for() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.05
	done
}

# at_exit COMMAND...: runs it when this shell ends, latest first. A subshell has a list of its own.
at_exit() {
	if [[ ${exit_owner-} != "$BASHPID" ]]; then
		exit_owner=$BASHPID
		exit_actions=
	fi
	exit_actions="${*@Q} || true; $exit_actions"
	trap 'eval "$exit_actions"' EXIT
}

# Sets $scratch to a new folder that lasts as long as this shell. Servers that drop root can pass through it.
make_scratch() {
	scratch=$(mktemp -d)
	at_exit rm -rf "$scratch"
	chmod 711 "$scratch"
}

# Settings meant for a real deployment must not steer a demonstration or a test.
forget_settings() {
	unset "${!AUTHSTATE_@}"
	export no_proxy="127.0.0.1${no_proxy:+,$no_proxy}"
}

# use_stack DIR: starts the stack in DIR with the authstate-local on PATH, and exports its settings.
use_stack() {
	authstate-local up "$1" >/dev/null
	# shellcheck source=/dev/null
	. "$1/env"
}

# The same, for a stack that stops when this shell ends.
use_temporary_stack() {
	at_exit authstate-local down "$1"
	use_stack "$1"
}

# Chromium's sandbox cannot run as root.
chromium_command() {
	if ((EUID == 0)); then echo chromium --no-sandbox; else echo chromium; fi
}
