# shellcheck shell=bash
# Retries, told apart by writer and sequence.

# write WRITER SEQUENCE VALUE
write() { commit 0 '' "$(sid "$3")" "\"writer\":\"$1\",\"sequence\":$2"; }

test_retry_after_a_lost_reply_keeps_the_other_value() {
	write a 1 first
	write b 1 second
	write a 1 first
	expect_state 2 a.test/sid=second
	minimally write a 1 first
	expect '[.version, has("state")]' '[2,false]'
	expect_stored 2 a.test/sid=second
}

test_retry_does_not_undo_a_logout() {
	write a 0 1
	commit 1 "$(sid 1)" "$(sid_gone)"
	write a 0 1
	expect_state 2 ''
}

test_only_a_higher_sequence_is_applied() {
	write a 5 five
	write a 4 four
	expect_state 1 a.test/sid=five
	write a 7 seven
	expect_state 2 a.test/sid=seven
}

test_refused_commit_does_not_use_up_its_sequence() {
	refused 409 base_ahead commit 1 '' "$(sid 1)" '"writer":"a","sequence":1'
	write a 1 1
	expect_state 1 a.test/sid=1
}

test_each_profile_has_its_own_writers() {
	write a 1 1
	in_profile work write a 1 2
	expect_state 1 a.test/sid=2
}

test_retry_from_before_a_clear_is_refused() {
	write a 1 1
	call DELETE ''
	refused 409 cleared write a 1 1
}
