# shellcheck shell=bash
# The internal token, and requests that reach no route.

test_every_route_needs_a_token() {
	local route
	log_in
	for route in 'GET /snapshot' 'POST /commit' 'DELETE ' 'GET /profiles' 'POST /tokens'; do
		refused 401 unauthorized with_credentials '' call "${route% *}" "${route#* }"
		expect_header WWW-Authenticate Bearer
	done
}

test_only_the_exact_internal_token_is_taken() {
	local header
	log_in
	for header in "X-Internal-Token: "{"${AUTHSTATE_TOKEN}x","${AUTHSTATE_TOKEN%?}"} 'X-Internal-Token;' \
		"Authorization: Bearer $AUTHSTATE_TOKEN"; do
		refused 401 unauthorized with_credentials "$header" call DELETE ''
	done
	if [[ $AUTHSTATE_TOKEN == *[a-zA-Z]* ]]; then
		refused 401 unauthorized with_credentials "X-Internal-Token: ${AUTHSTATE_TOKEN~~}" call DELETE ''
	fi
}

test_unknown_path_is_not_found() {
	log_in
	refused 404 not_found call GET /snapshots
	refused 404 not_found call DELETE /a.test
}

test_wrong_method_is_told_the_right_one() {
	local route method path allowed
	log_in
	for route in DELETE:/snapshot:GET GET:/commit:POST GET::DELETE DELETE:/profiles:GET GET:/tokens:POST; do
		IFS=: read -r method path allowed <<<"$route"
		refused 405 method_not_allowed call "$method" "$path"
		expect_header Allow "$allowed"
	done
}
