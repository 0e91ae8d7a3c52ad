# shellcheck shell=bash
# The merge, through the store: runs that start from one login and commit one after another.

rotate() {
	log_in
	commit 1 "$(sid 1)" "$(sid 2)"
	expect_state 2 a.test/sid=2
}

log_out() {
	log_in
	commit 1 "$(sid 1)" "$(sid_gone)"
	expect_state 2 ''
}

test_untouched_or_absent_entry_keeps_the_newer_value() {
	rotate
	commit 1 "$(sid 1)" "$(sid 1)"
	expect_skipped ''
	commit 3 "$(sid 2)" '"observed_scopes":{"cookie_domains":["a.test"]}'
	expect_stored 4 a.test/sid=2
}

test_later_expiry_applies_to_the_base_value_only() {
	rotate
	commit 1 "$(sid 1)" "$(sid 1 '"expires":9')"
	expect_skipped sid:newer_value
	commit 2 "$(sid 2)" "$(sid 2 '"expires":8')"
	expect '.state.cookies[] | [.value, .expires]' '["2",8]'
}

test_run_that_was_thrown_out_keeps_the_newer_value() {
	rotate
	commit 1 "$(sid 1)" "$(sid_gone)"
	expect_skipped sid:newer_value
	expect_stored 3 a.test/sid=2
}

test_idle_run_does_not_undo_a_logout() {
	log_out
	commit 1 "$(sid 1)" "$(sid 1)"
	commit 1 "$(sid 1)" "$(sid 1 '"expires":9')"
	expect_skipped sid:deleted
	expect_stored 4 ''
}

test_tombstone_without_a_base_entry_needs_the_current_version() {
	log_in
	commit 0 '' "$(sid_gone)"
	expect_skipped sid:not_in_base
	expect_state 2 a.test/sid=1
	commit 2 '' "$(sid_gone .a.test)"
	expect_state 3 ''
}

test_change_beats_its_own_tombstone() {
	log_in
	commit 1 "$(sid 1)" "$(sid 2),$(sid_gone)"
	expect_state 2 a.test/sid=2
}

test_change_without_an_age_wins() {
	rotate
	commit 1 "$(sid 1)" "$(sid 3)"
	expect_state 3 a.test/sid=3
}

test_late_commit_keeps_a_later_login() {
	rotate
	commit 1 "$(sid 1)" "$(sid 3),$(sid_age 600000)"
	expect_skipped sid:newer_value
	expect_stored 3 a.test/sid=2
}

test_latest_of_the_late_commits_wins() {
	commit 0 '' "$(sid old),$(sid_age 900000)"
	commit 0 '' "$(sid new),$(sid_age 300000)"
	expect_state 2 a.test/sid=new

	# Clearing a site seals every other site's entries afresh.
	call DELETE '?site=b.test'
	commit 0 '' "$(sid between),$(sid_age 600000)"
	expect_skipped sid:newer_value
	expect_stored 4 a.test/sid=new
}
