#include "fcgi/key_file.h"

#include "common/file.h"
#include "fcgi/base64.h"
#include "lib/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#define FILE_MAX_BYTES 65536
#define NEXT "next "

static SealKey *add_key(Keyring *keyring, const void *root)
{
	SealKey *key = seal_key_new();

	seal_key_set(key, root);
	g_ptr_array_add(keyring, key);
	return key;
}

static bool write_keys(int fd, const char *path, const KeyFile *file, GError **error)
{
	g_auto(Buffer) text = { 0 };

	buffer_add_text(&text,
	                "# authstate master keys, one on each line. The first seals; all of them open.\n");
	for (guint i = 0; i < file->keyring->len; i++) {
		const SealKey *key = file->keyring->pdata[i];

		buffer_add_text(&text, key == file->next ? NEXT : "");
		base64_add(&text, key->root, SEAL_ROOT_BYTES);
		buffer_add_char(&text, '\n');
	}
	return file_write_fd(fd, path, buffer_span(&text), error) &&
	       (fsync(fd) == 0 || file_fail(error, "cannot write %s", path));
}

static int open_folder_of(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool key_file_create(const char *path, GError **error)
{
	g_auto(Fd) folder = open_folder_of(path);
	g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 && errno == EEXIST)
		return problem_set(error, PROBLEM_INTERNAL,
		                   "%s exists, and the logins that it sealed would be lost with it; "
		                   "--add starts a rotation",
		                   path);
	if (fd < 0)
		return file_fail(error, "cannot create %s", path);

	g_autoptr(Keyring) keyring = keyring_new();

	add_key(keyring, NULL);
	if (write_keys(fd, path, &(KeyFile){ .keyring = keyring }, error) &&
	    (fsync(folder) == 0 || file_fail(error, "cannot write %s", path)))
		return true;
	unlink(path);
	return false;
}

static bool read_private(KeyFile *file, Buffer *text, GError **error)
{
	g_auto(Fd) fd = open(file->path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fstat(fd, &file->stamp) != 0)
		return file_fail(error, "cannot open the key file %s ('authstated keygen' makes one)",
		                 file->path);
	if (file->stamp.st_mode & (S_IRWXG | S_IRWXO))
		return problem_set(error, PROBLEM_INTERNAL, "others can use the key file; run: chmod 600 %s",
		                   file->path);
	return file_read_fd(fd, file->path, FILE_MAX_BYTES, text, error);
}

static bool read_keys(KeyFile *file, Span text, GError **error)
{
	unsigned number = 0;

	for (Span line; (line = file_next_line(&text, &number)).data;) {
		bool is_next = file->keyring->len && !file->next && g_str_has_prefix(line.data, NEXT);
		g_auto(Buffer) root = { 0 };

		span_take(&line, is_next ? strlen(NEXT) : 0);
		if (!line.data || !base64_decode(&root, line) || root.len != SEAL_ROOT_BYTES)
			return problem_set(error, PROBLEM_INTERNAL,
			                   "%s: line %u is not a key from 'authstated keygen'", file->path,
			                   number);

		SealKey *key = add_key(file->keyring, root.data);

		if (is_next)
			file->next = key;
	}
	return file->keyring->len || problem_set(error, PROBLEM_INTERNAL, "%s holds no key", file->path);
}

KeyFile *key_file_load(const char *path, GError **error)
{
	g_autoptr(KeyFile) file = g_new0(KeyFile, 1);
	g_auto(Buffer) text = { 0 };

	file->path = g_strdup(path);
	file->keyring = keyring_new();
	if (!read_private(file, &text, error) || !read_keys(file, buffer_span(&text), error))
		return NULL;
	return g_steal_pointer(&file);
}

void key_file_free(KeyFile *file)
{
	g_ptr_array_unref(file->keyring);
	g_free(file->path);
	g_free(file);
}

/* Also brings the stamp up to date. A missing file has a stamp of zeros. */
static bool has_changed(KeyFile *file)
{
	struct stat before = file->stamp;

	if (stat(file->path, &file->stamp) != 0)
		file->stamp = (struct stat){ 0 };
	return before.st_ino != file->stamp.st_ino || before.st_size != file->stamp.st_size ||
	       before.st_ctim.tv_sec != file->stamp.st_ctim.tv_sec ||
	       before.st_ctim.tv_nsec != file->stamp.st_ctim.tv_nsec;
}

bool key_file_refresh(KeyFile *file, GError **error)
{
	if (!has_changed(file))
		return true;

	g_autoptr(KeyFile) fresh = key_file_load(file->path, error);
	KeyFile stale = *file;

	if (!fresh)
		return false;
	*file = *fresh;
	*fresh = stale;
	return true;
}

/* GLib's atomic write would leave a file that root changed unreadable to the workers. */
static bool replace(const KeyFile *file, const char *path, int folder, GError **error)
{
	g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
	g_auto(Fd) fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0)
		return file_fail(error, "cannot write beside %s", path);
	if (write_keys(fd, path, file, error) && ((fchown(fd, file->stamp.st_uid, (gid_t)-1) == 0 &&
	                                           rename(draft, path) == 0 && fsync(folder) == 0) ||
	                                          file_fail(error, "cannot replace %s", path)))
		return true;
	unlink(draft);
	return false;
}

static bool save(KeyFile *file, GError **error)
{
	g_autofree char *path = realpath(file->path, NULL);
	g_auto(Fd) folder = path ? open_folder_of(path) : -1;

	if (folder < 0 || flock(folder, LOCK_EX) != 0)
		return file_fail(error, "cannot lock the folder of %s", file->path);
	if (has_changed(file))
		return problem_set(error, PROBLEM_INTERNAL, "%s was changed meanwhile; run this again", path);
	return replace(file, path, folder, error) && key_file_refresh(file, error);
}

bool key_file_add_next(KeyFile *file, GError **error)
{
	if (file->next)
		return problem_set(error, PROBLEM_INTERNAL,
		                   "%s has its next key already; 'authstated rotate-key' puts it to use",
		                   file->path);
	file->next = add_key(file->keyring, NULL);
	return save(file, error);
}

bool key_file_promote_next(KeyFile *file, GError **error)
{
	guint index;

	if (!g_ptr_array_find(file->keyring, g_steal_pointer(&file->next), &index))
		return true;
	g_ptr_array_insert(file->keyring, 0, g_ptr_array_steal_index(file->keyring, index));
	return save(file, error);
}

bool key_file_drop_old(KeyFile *file, GError **error)
{
	for (guint i = file->keyring->len - 1; i > 0; i--)
		if (file->keyring->pdata[i] != file->next)
			g_ptr_array_remove_index(file->keyring, i);
	return save(file, error);
}
