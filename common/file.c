#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define CHUNK_BYTES 65536

bool file_fail(GError **error, const char *format, ...)
{
	int cause = errno;
	va_list args;

	va_start(args, format);
	g_autofree char *action = g_strdup_vprintf(format, args);
	va_end(args);
	g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "%s: %s", action, g_strerror(cause));
	return false;
}

bool file_read_fd(int fd, const char *name, size_t max_bytes, Buffer *out, GError **error)
{
	struct stat status;
	size_t start = out->len, expected = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;

	while (expected <= max_bytes && out->len - start <= max_bytes) {
		size_t before = out->len, room = before == start ? expected + 1 : CHUNK_BYTES;
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_extend(out, room), room));

		buffer_truncate(out, before + (size_t)MAX(got, 0));
		if (got < 0)
			return file_fail(error, "cannot read %s", name);
		if (got == 0 || (expected && out->len - start == expected))
			return true;
	}
	g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED, "%s is over the limit of %zu bytes", name,
	            max_bytes);
	return false;
}

bool file_read(const char *path, size_t max_bytes, Buffer *out, GError **error)
{
	g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? file_fail(error, "cannot open %s", path)
	              : file_read_fd(fd, path, max_bytes, out, error);
}

bool file_write_fd(int fd, const char *name, Span bytes, GError **error)
{
	while (bytes.len) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, bytes.data, bytes.len));

		if (put < 0)
			return file_fail(error, "cannot write %s", name);
		span_take(&bytes, (size_t)put);
	}
	return true;
}

bool file_replace(const char *path, Span bytes, GError **error)
{
	struct stat status;

	/* Renaming over a device or a link, such as /dev/stdout, would destroy it. */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not a regular file", path);
		return false;
	}

	g_autofree char *partial = g_strconcat(path, ".XXXXXX", NULL);
	g_auto(Fd) fd = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, 0600);

	if (fd < 0)
		return file_fail(error, "cannot create %s", path);
	if (file_write_fd(fd, path, bytes, error) &&
	    ((fdatasync(fd) == 0 && rename(partial, path) == 0) || file_fail(error, "cannot write %s", path)))
		return true;
	unlink(partial);
	return false;
}

Span file_skip_mark(Span text)
{
	static const char mark[] = "\xef\xbb\xbf";

	if (text.len >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0)
		span_take(&text, strlen(mark));
	return text;
}

Span file_next_line(Span *rest, unsigned *number)
{
	while (rest->len) {
		Span line = span_trim(file_skip_mark(span_take_line(rest)));

		if (number)
			(*number)++;
		if (line.len && line.data[0] != '#')
			return line;
	}
	return SPAN_NONE;
}
