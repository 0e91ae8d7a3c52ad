# shellcheck shell=bash
# DELETE: of a profile, of sites, and across profiles.

test_clear_is_final_for_runs_under_way() {
	log_in_widely
	call DELETE ''
	expect_state 2 ''
	expect .cleared_at_version 2
	refused 409 cleared commit 1 "$(sid 1)" "$(sid 2)"
	commit 2 '' "$(sid 3)"
	expect_state 3 a.test/sid=3
	refused 409 cleared commit 1 "$(sid 1)" "$(sid 2)"
}

test_clear_fences_a_user_with_no_row() {
	call DELETE ''
	expect '[.version, .cleared_at_version]' '[1,1]'
	refused 409 cleared commit 0 '' "$(sid 1)"
}

test_clear_leaves_other_profiles() {
	in_profile work log_in
	call DELETE '?all_profiles=false'
	expect_state 1 ''
	in_profile work expect_stored 1 a.test/sid=1
}

test_site_is_cleared_with_its_subdomains() {
	log_in_widely
	call DELETE '?site=A.test'
	expect '[.cleared_sites, has("cleared_at_version")]' '[{"a.test":2},false]'
	expect_stored 2 'https://b.test/k=1 https://nota.test/k=1'
}

test_subdomain_and_several_sites_are_cleared_alone() {
	log_in_widely
	call DELETE '?site=x.a.test&site=b.test'
	expect .cleared_sites '{"b.test":2,"x.a.test":2}'
	expect_stored 2 'a.test/sid=1 https://nota.test/k=1'
}

test_cleared_site_takes_no_change_from_an_older_base() {
	log_in
	call DELETE '?site=a.test'
	commit 1 "$(sid 1)" "$(sid 2),$(items 2 x.a.test b.test)"
	expect_skipped 'sid:site_cleared k:site_cleared'
	expect_state 3 https://b.test/k=2
	commit 2 '' "$(sid 3)"
	expect_state 4 'a.test/sid=3 https://b.test/k=2'
	call DELETE ''
	expect 'has("cleared_sites")' false
}

test_all_profiles_are_cleared_even_those_not_yet_stored() {
	as_neighbour clear_at_exit
	as_neighbour log_in
	log_in
	in_profile work log_in
	call DELETE '?all_profiles=true'
	expect_state 2 ''
	in_profile work expect_stored 2 ''
	in_profile work refused 409 cleared commit 1 '' "$(sid 2)"
	in_profile new refused 409 cleared commit 0 '' "$(sid 2)"
	in_profile new commit 1 '' "$(sid 2)"
	expect_state 2 a.test/sid=2
	as_neighbour expect_stored 1 a.test/sid=1
}

test_site_is_cleared_in_all_profiles() {
	in_profile work log_in_widely
	call DELETE '?site=a.test&all_profiles=true'
	in_profile work expect_stored 2 'https://b.test/k=1 https://nota.test/k=1'
	in_profile new commit 0 '' "$(sid 1),$(items 1 b.test)"
	expect_skipped sid:site_cleared
	expect_state 2 https://b.test/k=1
}

test_unclear_query_clears_nothing() {
	local query
	log_in
	for query in site site= sites=a.test site=https://a.test site=a.test:443 'site=*.a.test' site=a.test,b.test \
		site=a.test%00 site=%zz all_profiles=yes 'all_profiles=false&all_profiles=true' 'site=a.test&user_id=x'; do
		refused 400 invalid_query call DELETE "?$query"
	done
}

test_site_sent_in_the_body_clears_nothing() {
	log_in
	refused 400 invalid_query call DELETE '' --data site=b.test
	refused 400 invalid_query call DELETE '' --data '{"site":"b.test"}' --header 'Transfer-Encoding: chunked'
	call DELETE '' --data '{}'
	expect_state 2 ''
}
