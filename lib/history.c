#include "lib/history.h"

#include <sodium.h>

/* A writer is remembered as a hash of its id, then its sequence. */
#define ID_BYTES 16
#define RECORD_BYTES (ID_BYTES + sizeof(gint64))

typedef struct {
	char bytes[ID_BYTES];
} WriterId;

void history_init(History *history)
{
	*history = (History){ .cleared_sites = sites_new() };
}

void history_clear(History *history)
{
	g_clear_pointer(&history->cleared_sites, g_tree_unref);
	buffer_clear(&history->writers);
}

bool history_check_base(const History *history, const Commit *commit, GError **error)
{
	if (commit->base_version < history->cleared_at_version)
		return problem_set(error, PROBLEM_CLEARED,
		                   "/base_version is from before the clear at version %" G_GINT64_FORMAT
		                   "; discard this run's state and take a new snapshot",
		                   history->cleared_at_version);
	if (commit->base_version > history->version)
		return problem_set(error, PROBLEM_BASE_AHEAD,
		                   "/base_version is above the stored version %" G_GINT64_FORMAT
		                   "; take a new snapshot",
		                   history->version);
	return true;
}

static WriterId writer_id(const char *writer)
{
	WriterId id;

	crypto_generichash((guchar *)id.bytes, ID_BYTES, (const guchar *)writer, strlen(writer), NULL, 0);
	return id;
}

static char *find_writer(const History *history, const WriterId *id)
{
	for (size_t at = 0; at < history->writers.len; at += RECORD_BYTES)
		if (memcmp(history->writers.data + at, id->bytes, ID_BYTES) == 0)
			return history->writers.data + at;
	return NULL;
}

bool history_has_applied(const History *history, const Commit *commit)
{
	if (!commit->writer)
		return false;

	WriterId id = writer_id(commit->writer);
	const char *record = find_writer(history, &id);

	return record && commit->sequence <= span_take_number(&(Span){ record + ID_BYTES, sizeof(gint64) });
}

bool history_fences(const History *history, const Commit *commit, const char *scope)
{
	return sites_version_for(history->cleared_sites, scope) > commit->base_version;
}

void history_add_commit(History *history, const Commit *commit)
{
	history->version++;
	if (!commit->writer)
		return;

	Buffer *writers = &history->writers;
	WriterId id = writer_id(commit->writer);
	char *outdated = find_writer(history, &id);

	if (!outdated && writers->len == HISTORY_WRITERS * RECORD_BYTES)
		outdated = writers->data;
	if (outdated) {
		memmove(outdated, outdated + RECORD_BYTES,
		        writers->len - (size_t)(outdated - writers->data) - RECORD_BYTES);
		buffer_truncate(writers, writers->len - RECORD_BYTES);
	}
	buffer_add(writers, (Span){ id.bytes, ID_BYTES });
	buffer_add_number(writers, commit->sequence);
}

void history_add_clear(History *history, Sites *sites)
{
	history->version++;
	if (!sites) {
		history->cleared_at_version = history->version;
		g_tree_remove_all(history->cleared_sites);
		return;
	}
	TREE_FOR_EACH(node, sites)
		sites_add(history->cleared_sites, ((const Site *)g_tree_node_value(node))->name,
		          history->version);
}

void history_pack(Buffer *out, const History *history)
{
	buffer_add_field(out, buffer_span(&history->writers));
	TREE_FOR_EACH(node, history->cleared_sites) {
		const Site *site = g_tree_node_value(node);

		buffer_add_field(out, site->name);
		buffer_add_number(out, site->version);
	}
}

bool history_unpack(History *history, Span packed)
{
	buffer_add(&history->writers, span_take_field(&packed));
	while (packed.len) {
		Span name = span_take_field(&packed);

		if (!sites_add(history->cleared_sites, name, span_take_number(&packed)))
			return false;
	}
	return packed.data && history->writers.len % RECORD_BYTES == 0;
}
