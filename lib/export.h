/* A state as it travels in JSON: its entries, and what the run that exported it observed and deleted. */
#pragma once

#include "lib/key.h"

typedef struct {
	State *entries;
	State *observed;   /* scopes only */
	State *tombstones; /* keys only */
	State *ages;       /* keys, with how long ago each changed */
} Export;

/* Takes `entries`; whether that is a view decides whether what is read into it is copied. */
Export export_of(State *entries);
void export_clear(Export *export);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Export, export_clear)

/* ReadFuncs. The target is an Export, or a `State *` that gets the entries alone. */
bool export_read(Reader *reader, void *target, GError **error);
bool export_read_entries(Reader *reader, void *target, GError **error);

typedef enum {
	EXPORT_ENTRY,
	EXPORT_OBSERVED, /* the entry has a scope only */
	EXPORT_TOMBSTONE,
	EXPORT_AGE
} ExportPart;

/* Takes what is read, in the order of the text. Only an entry's value outlasts the call. */
typedef struct {
	void (*take)(void *data, ExportPart part, const Entry *entry);
	void *data;
} Sink;

/* Sinks that fill an Export, and a State with the entries alone. */
Sink export_sink(Export *export);
Sink export_entries_sink(State *state);

/* A ReadFunc that builds nothing: its target is a Sink. */
bool export_scan(Reader *reader, void *target, GError **error);

/* Appends a JSON object. Any of the four states may be NULL. */
void export_write(Buffer *out, const Export *export);

/* One kind's entries alone: an array of cookies, or an object of origins. */
bool export_scan_kind(Reader *reader, Kind kind, Sink sink, GError **error);

/* These write the same. A scope's entries must come together; `continues` is true for all but its first. */
void export_open_kind(Buffer *out, Kind kind);
void export_add_entry(Buffer *out, const Entry *entry, bool continues);
void export_close_kind(Buffer *out, Kind kind);

/* Appends storage entries as an array of [key, value], without their origins. NULL has none. */
void export_write_pairs(Buffer *out, const State *state);

/* Each kind's entries alone. */
typedef struct {
	Span kinds[KIND_COUNT];
} StateText;

/* Appends the state that the parts make up together, without reading them. No two may share a scope. */
void export_splice(Buffer *out, const StateText *parts, size_t count);
