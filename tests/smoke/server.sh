# shellcheck shell=bash
# What a server block has only with authstate-only.conf: the health check, and JSON errors everywhere.

test_health_needs_no_token() {
	as_caller '' with_credentials '' request GET /healthz
	expect . '{"status":"ok"}'
	expect_header Cache-Control no-store
}

test_path_outside_the_api_is_not_found() {
	refused 404 not_found request GET /
	refused 404 not_found request GET /_authstate/check
}

test_broken_http_is_refused() {
	log_in
	refused 400 bad_request call DELETE /%zz
	refused 400 bad_request with_header "X-Padding: $(printf '%09000d' 0)" call DELETE ''
	refused 405 method_not_allowed call TRACE ''
}
