#include "fcgi/key_file.h"
#include "tests/unit/fcgi/keys.h"
#include "tests/unit/unit.h"

#include <sys/stat.h>

/* key_named('a') and key_named('b'). */
#define KEY_A "YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE"
#define KEY_B "YmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiYmI"

static KeyFile *load_text(const char *text, mode_t mode, GError **error)
{
	const char *path = unit_temp_path("keys");

	ck_assert(g_file_set_contents(path, text, -1, NULL) && chmod(path, mode) == 0);
	return key_file_load(path, error);
}

TEST(new_file_is_private_and_never_overwritten)
{
	const char *path = unit_temp_path("keys");
	g_autoptr(GError) error = NULL;
	struct stat status;

	umask(0);
	ck_assert(key_file_create(path, NULL) && stat(path, &status) == 0);
	ck_assert_uint_eq(status.st_mode & 0777, 0600);

	g_autoptr(KeyFile) before = key_file_load(path, NULL);

	ck_assert(!key_file_create(path, &error));
	assert_problem(error, PROBLEM_INTERNAL, "exists");

	g_autoptr(KeyFile) after = key_file_load(path, NULL);

	ck_assert_mem_eq(keyring_current(before->keyring)->root, keyring_current(after->keyring)->root,
	                 SEAL_ROOT_BYTES);
}

TEST(first_key_seals_and_all_of_them_open)
{
	g_autoptr(KeyFile) file = load_text("# new\r\n " KEY_B " \r\n\n" KEY_A, 0400, NULL);
	g_autoptr(SealKey) old = key_named('a'), unknown = key_named('c');
	g_auto(Buffer) by_old = { 0 }, by_unknown = { 0 };

	seal_close(old, BYTES(""), BYTES("x"), &by_old);
	seal_close(unknown, BYTES(""), BYTES("x"), &by_unknown);
	ck_assert_int_eq(keyring_current(file->keyring)->root[0], 'b');
	ck_assert_int_eq(keyring_find(file->keyring, buffer_span(&by_old))->root[0], 'a');
	ck_assert_ptr_null(keyring_find(file->keyring, buffer_span(&by_unknown)));
	ck_assert_ptr_null(keyring_find(file->keyring, SPAN_NONE));
}

static const struct {
	const char *text;
	mode_t mode;
	const char *message;
} unusable[] = {
	{ KEY_A, 0640, "chmod 600" },
	{ KEY_A, 0602, "chmod 600" },
	{ "", 0600, "holds no key" },
	{ "# " KEY_A, 0600, "holds no key" },
	{ KEY_A "\n\nYWFh\n", 0600, "line 3 is not a key" },
	{ "next " KEY_A, 0600, "line 1 is not a key" },
	{ KEY_A "\nnext \n", 0600, "line 2 is not a key" },
	{ KEY_A "!", 0600, "line 1 is not a key" },
};

TEST_EACH(unusable_file_is_refused_without_being_quoted, unusable)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(load_text(unusable[row].text, unusable[row].mode, &error));
	assert_problem(error, PROBLEM_INTERNAL, unusable[row].message);
	ck_assert_ptr_null(strstr(error->message, "YWFh"));
}

TEST(there_is_no_default_key)
{
	g_autoptr(GError) error = NULL;

	ck_assert_ptr_null(key_file_load(unit_temp_path("missing"), &error));
	ck_assert_ptr_nonnull(strstr(error->message, "authstated keygen"));
}

TEST(next_key_opens_at_once_and_seals_only_when_promoted)
{
	g_autoptr(KeyFile) worker = load_text(KEY_A, 0600, NULL), command = key_file_load(worker->path, NULL);
	guchar next[SEAL_ROOT_BYTES];

	ck_assert(key_file_add_next(command, NULL) && key_file_refresh(worker, NULL));
	ck_assert(!key_file_add_next(command, NULL));
	memcpy(next, worker->next->root, sizeof next);
	ck_assert(key_file_drop_old(command, NULL) && key_file_refresh(worker, NULL));
	ck_assert_uint_eq(worker->keyring->len, 2);
	ck_assert_int_eq(keyring_current(worker->keyring)->root[0], 'a');

	ck_assert(key_file_promote_next(command, NULL) && key_file_refresh(worker, NULL));
	ck_assert_uint_eq(worker->keyring->len, 2);
	ck_assert(key_file_drop_old(command, NULL) && key_file_refresh(worker, NULL));
	ck_assert_uint_eq(worker->keyring->len, 1);
	ck_assert_mem_eq(keyring_current(worker->keyring)->root, next, sizeof next);
}

TEST(change_to_a_stale_copy_loses_no_key)
{
	g_autoptr(KeyFile) first = load_text(KEY_A, 0600, NULL), second = key_file_load(first->path, NULL);
	g_autoptr(GError) error = NULL;

	ck_assert(key_file_add_next(first, NULL));
	ck_assert(!key_file_drop_old(second, &error));
	assert_problem(error, PROBLEM_INTERNAL, "changed meanwhile");
	ck_assert(key_file_refresh(first, NULL) && first->next);
}

TEST(keys_outlast_a_file_that_goes_bad_which_is_reported_once)
{
	g_autoptr(KeyFile) file = load_text(KEY_A, 0600, NULL);

	ck_assert(g_file_set_contents(file->path, "half a k", -1, NULL));
	ck_assert(!key_file_refresh(file, NULL));
	ck_assert(key_file_refresh(file, NULL));
	ck_assert_int_eq(keyring_current(file->keyring)->root[0], 'a');
}
