/* Login files, to and from a State. Nothing here does I/O or reads a clock. */
#pragma once

#include "cdp-agent/formats/transfer.h"

/* The rows' names, for help and messages. */
#define FORMAT_NAMES "authstate, playwright, cookies, netscape"

typedef struct {
	const char *name;

	/* A JSON format has the type of its document and, for an object, members of which any one gives it
	 * away. */
	JsonType type;
	const char *const *signs;

	/* Each format has one of these. `read_json` is given a Transfer. */
	ReadFunc read_json;
	bool (*read_text)(Span text, Transfer *transfer, GError **error);

	/* Appends the file without its last line end. What it holds of `state` is put in the transfer. */
	void (*write)(Buffer *out, const State *state, Transfer *transfer);
} Format;

/* Ends with a row with no name. */
extern const Format formats[];

/* NULL if there is none. */
const Format *formats_find(const char *name);

/* Reads a file into the transfer, and returns the format that its content showed. A failure names a line or
 * a JSON pointer, and leaves the transfer fit only to be cleared. */
const Format *formats_read(Span file, Transfer *transfer, GError **error);

/* Appends a whole file. `state` must hold the transfer's sites only. */
void formats_write(const Format *format, Buffer *out, const State *state, Transfer *transfer);
