#include "fcgi/keyring.h"

#include "common/file.h"
#include "fcgi/base64.h"
#include "lib/problem.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#define FILE_MAX_BYTES 65536

bool keyring_create(const char *path, GError **error)
{
	g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	g_auto(Buffer) text = { 0 };

	if (fd < 0 && errno == EEXIST)
		return problem_set(error, PROBLEM_INTERNAL,
		                   "%s exists, and the logins that it sealed would be lost with it", path);
	if (fd < 0)
		return file_fail(error, "cannot create %s", path);
	buffer_add_text(&text,
	                "# authstate master keys, one on each line. The first seals; all of them open.\n");
	base64_add_random(&text, SEAL_ROOT_BYTES);
	buffer_add_char(&text, '\n');
	if (file_write_fd(fd, path, buffer_span(&text), error) &&
	    (fsync(fd) == 0 || file_fail(error, "cannot write %s", path)))
		return true;
	unlink(path);
	return false;
}

static bool read_private(const char *path, Buffer *text, GError **error)
{
	g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return file_fail(error, "cannot open the key file %s ('authstated keygen' makes one)", path);
	if (status.st_mode & (S_IRWXG | S_IRWXO))
		return problem_set(error, PROBLEM_INTERNAL, "others can use the key file; run: chmod 600 %s",
		                   path);
	return file_read_fd(fd, path, FILE_MAX_BYTES, text, error);
}

static bool add_keys(Keyring *keyring, Span text, const char *path, GError **error)
{
	unsigned number = 0;

	for (Span line; (line = file_next_line(&text, &number)).data;) {
		g_auto(Buffer) root = { 0 };

		if (!base64_decode(&root, line) || root.len != SEAL_ROOT_BYTES)
			return problem_set(error, PROBLEM_INTERNAL,
			                   "%s: line %u is not a key from 'authstated keygen'", path, number);

		SealKey *key = seal_key_new();

		seal_key_set(key, root.data);
		g_ptr_array_add(keyring, key);
	}
	return keyring->len || problem_set(error, PROBLEM_INTERNAL, "%s holds no key", path);
}

Keyring *keyring_load(const char *path, GError **error)
{
	g_autoptr(Keyring) keyring = g_ptr_array_new_with_free_func((GDestroyNotify)seal_key_free);
	g_auto(Buffer) text = { 0 };

	if (!read_private(path, &text, error) || !add_keys(keyring, buffer_span(&text), path, error))
		return NULL;
	return g_steal_pointer(&keyring);
}

const SealKey *keyring_current(const Keyring *keyring)
{
	return keyring->pdata[0];
}

const SealKey *keyring_find(const Keyring *keyring, Span sealed)
{
	for (guint i = 0; i < keyring->len; i++)
		if (seal_names_key(sealed, keyring->pdata[i]))
			return keyring->pdata[i];
	return NULL;
}
