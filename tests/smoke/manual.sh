# shellcheck shell=bash
# The manual's examples: its sh blocks must print its text blocks.

# blocks LANGUAGE PAGE
blocks() {
	awk -v opening="\`\`\`$1" '/^```/ { inside = $0 == opening; next } inside' "${here:?}/../../docs/$2"
}

# expect_examples PAGE [SCRIPT-TO-RUN-FIRST]
expect_examples() {
	local expected
	expected=$(blocks text "$1")
	[[ $expected ]] || fail "$1 has no examples"
	diff -u - <(AUTHSTATE_URL=${AUTHSTATE_URL%/} AUTHSTATE_USER=${user:?} no_proxy='*' \
		bash -c "${2-}"$'\n'"$(blocks sh "$1")" 2>&1) <<<"$expected"
}

test_api_page() { expect_examples api.md; }
test_merge_page() { expect_examples merge.md "$(blocks sh api.md | sed '/^api() /q')"; }
