# shellcheck shell=bash
# Users, tenants and profiles, and GET /profiles.

test_users_tenants_and_profiles_are_apart() {
	log_in
	as_neighbour expect_stored 0 ''
	in_profile work expect_stored 0 ''
	expect_header X-Profile work
	with_header 'X-Tenant-Id: smoke' expect_stored 0 ''
	expect .tenant_id smoke
	with_header 'X-Tenant-Id: default' in_profile default expect_stored 1 a.test/sid=1
}

test_query_does_not_name_the_caller() {
	log_in
	as_neighbour call GET "/snapshot?user_id=${user:?}"
	expect_state 0 ''
}

test_name_is_up_to_255_bytes_of_any_text() {
	local name
	for name in "$(printf '%255s' '' | tr ' ' p)" "Zoë's \"100%\" \\ profile"; do
		in_profile "$name" log_in
		call GET /profiles
		expect '.profiles[0].name' "$name"
	done
}

test_bad_name_is_refused() {
	local header
	refused 400 invalid_identity as_caller '' commit 0 '' "$(sid 1)"
	expect_detail X-User-Id
	for header in "X-User-Id: $user" 'X-Profile;' 'X-Profile: a,b' $'X-Profile: a\tb' $'X-Tenant-Id: \xff' \
		"X-Profile: $(printf '%0256d' 0)"; do
		refused 400 invalid_identity with_header "$header" commit 0 '' "$(sid 1)"
		expect_detail "${header%%[:;]*}"
	done
}

test_profiles_are_listed_by_name() {
	in_profile work log_in
	call DELETE '?site=b.test&all_profiles=true'
	call GET /profiles
	expect '[.tenant_id, .user_id]' "[\"default\",\"$user\"]"
	expect '.profiles | map([.name, .version, .size > 0])' '[["default",1,false],["work",2,true]]'
	expect '.profiles | map(.updated_at | fromdate - now | fabs < 3600)' '[true,true]'
	as_neighbour call GET /profiles
	expect .profiles '[]'
}
