#!/bin/sh
# Usage: keeper.sh CHROMIUM [ARGUMENT...]
# Runs Chromium on a temporary profile until standard input closes, as it does however the parent ends.
# Then it kills the browser and removes the profile, which holds logins.

home=$(mktemp -d -t cdp-agent.XXXXXX) || exit

# Unless it is set to continue where it left off, Chromium drops its session cookies when its last window closes.
# That would be taken for logging out.
mkdir -p "$home/profile/Default"
echo '{"session": {"restore_on_startup": 1}}' >"$home/profile/Default/Preferences"

TMPDIR=$home setsid "$@" --user-data-dir="$home/profile" </dev/null >/dev/null &
browser=$!
echo "pid $browser" >&2

# The parent reads standard error, or the debugging pipes, and takes their end for the browser's.
exec 2>/dev/null 3<&- 4>&-
trap '' HUP INT TERM
read -r _
kill -s KILL -- "-$browser" "$browser"
wait

# A process that is dying may yet add a file.
for _ in 1 2 3 4 5; do
	rm -rf "$home" && exit
	sleep 0.2
done
