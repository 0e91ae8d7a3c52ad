/* Where an entry of ours goes in a client's file, so that the rest of the file stays byte for byte. */
#pragma once

#include "common/jsonc.h"
#include "lib/buffer.h"

/* Replacing `span`, a part of the file that may be empty, by `text` puts the entry in. */
typedef struct {
	Span span;
	Buffer text;
	bool is_taken;
	Buffer found; /* what takes the entry's place now, laid out as a Piece's text is */
} Splice;

static inline void splice_clear(Splice *splice)
{
	buffer_clear(&splice->text);
	buffer_clear(&splice->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Splice, splice_clear)

/* Clients lay their files out anew when they save them. So `text` is JSON with no white space, or TOML with
 * LF and no last line end, and is given the file's own layout only when it is put in. */
typedef struct {
	const char *section, *name;
	Span text;
} Piece;

/* Fails if the file is damaged, or has no room for the entry. `file` has no byte order mark. */
typedef bool (*Syntax)(Span file, const Piece *entry, Splice *splice, GError **error);

/* The member `name` of the object `section`. */
bool install_json_member(Span file, const Piece *entry, Splice *splice, GError **error);

/* The item that calls `cdp-agent hook`, in the array `name` of the object `section`. */
bool install_json_hook(Span file, const Piece *entry, Splice *splice, GError **error);

/* The table `section`.`name`, without the tables below it, in which a client keeps the user's choices. */
bool install_toml_table(Span file, const Piece *entry, Splice *splice, GError **error);

/* Appends that table, with the members of an object. These may be strings, numbers, and arrays or objects of
 * those. Every name must be a bare key. */
void install_toml_encode(Buffer *out, const char *section, const char *name, json_object *members);

/* The line end that the file uses. */
static inline const char *install_line_end(Span file)
{
	const char *end = memchr(file.data, '\n', file.len);

	return end && end > file.data && end[-1] == '\r' ? "\r\n" : "\n";
}
