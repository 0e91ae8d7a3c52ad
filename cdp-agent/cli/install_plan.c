#include "cdp-agent/cli/install_plan.h"

#include "common/file.h"
#include "lib/json.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FILE_MAX_BYTES ((size_t)256 * 1024 * 1024)
#define MANIFEST_SECTION "sha256"

typedef struct {
	char *path;
	char *target; /* with links resolved; NULL if there is no such file yet */
	struct stat status;
	Buffer text;
	bool has_changed;
} Document;

struct Plan {
	char *manifest, *audit_log;
	GPtrArray *documents;
};

static void document_free(void *data)
{
	Document *document = data;

	g_free(document->path);
	free(document->target);
	buffer_clear(&document->text);
	g_free(document);
}

Plan *plan_new(const char *folder)
{
	Plan *plan = g_new(Plan, 1);

	*plan = (Plan){ g_build_filename(folder, "manifest.json", NULL),
		        g_build_filename(folder, "audit.log", NULL),
		        g_ptr_array_new_with_free_func(document_free) };
	return plan;
}

void plan_free(Plan *plan)
{
	g_free(plan->manifest);
	g_free(plan->audit_log);
	g_ptr_array_unref(plan->documents);
	g_free(plan);
}

/* The file as the plan has it so far. */
static Document *document_at(Plan *plan, const char *path, GError **error)
{
	for (guint i = 0; i < plan->documents->len; i++)
		if (g_str_equal(((Document *)plan->documents->pdata[i])->path, path))
			return plan->documents->pdata[i];

	Document *document = g_new0(Document, 1);

	g_ptr_array_add(plan->documents, document);
	document->path = g_strdup(path);
	if (lstat(path, &document->status) != 0 && errno == ENOENT)
		return document;
	document->target = realpath(path, NULL);
	if (!document->target || stat(document->target, &document->status) != 0)
		file_fail(error, "cannot follow %s", path);
	else if (!S_ISREG(document->status.st_mode))
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "%s is not a regular file", path);
	else if (file_read(path, FILE_MAX_BYTES, &document->text, error))
		return document;
	return NULL;
}

static bool locate(const Document *document, Syntax syntax, const Piece *entry, Splice *splice,
                   GError **error)
{
	g_autoptr(GError) fault = NULL;

	if (syntax)
		return syntax(file_skip_mark(buffer_span(&document->text)), entry, splice, &fault) ||
		       problem_set(error, PROBLEM_INVALID_BODY, "%s: %s; mend it and run this again",
		                   document->path, fault->message);
	splice->span = buffer_span(&document->text);
	splice->is_taken = document->target;
	buffer_add(&splice->found, splice->span);
	buffer_add(&splice->text, entry->text);
	return true;
}

static void apply(Document *document, const Splice *splice)
{
	Span old = buffer_span(&document->text);
	size_t start = old.len ? (size_t)(splice->span.data - old.data) : 0;
	Buffer text = { 0 };

	buffer_add(&text, span_take(&old, start));
	span_take(&old, splice->span.len);
	buffer_add(&text, buffer_span(&splice->text));
	buffer_add(&text, old);
	buffer_clear(&document->text);
	document->text = text;
	document->has_changed = true;
}

static char *hash_of(Span text)
{
	return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)text.data, text.len);
}

/* Once for each text that is found in an entry's place. */
static bool audit(Plan *plan, const char *label, const char *path, const char *ours, const char *found,
                  GError **error)
{
	Document *log = document_at(plan, plan->audit_log, error);

	if (!log)
		return false;
	for (Span rest = buffer_span(&log->text); rest.len;) {
		Span line = span_take_line(&rest);

		if (json_is(json_get(line, "entry"), label) && json_is(json_get(line, "found"), found))
			return true;
	}

	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format(now, "%FT%TZ");
	g_autoptr(json_object) note = jsonc_object("time", jsonc_string(time), "entry", jsonc_string(label),
	                                           "file", jsonc_string(path), "ours", jsonc_string(ours),
	                                           "found", jsonc_string(found), NULL);

	buffer_printf(&log->text, "%s\n", jsonc_span(note).data);
	log->has_changed = true;
	return true;
}

bool plan_put(Plan *plan, const char *label, const char *path, Syntax syntax, const Piece *entry,
              Outcome *outcome, GError **error)
{
	g_autofree char *wanted = hash_of(entry->text), *quoted = g_strdup_printf("\"%s\"", wanted);
	g_auto(Splice) splice = { 0 }, record = { 0 };
	Document *document = document_at(plan, path, error);
	Document *manifest = document ? document_at(plan, plan->manifest, error) : NULL;

	if (!manifest || !locate(document, syntax, entry, &splice, error) ||
	    !locate(manifest, install_json_member, &(Piece){ MANIFEST_SECTION, label, span_of(quoted) },
	            &record, error))
		return false;

	g_autofree char *found = hash_of(buffer_span(&splice.found));
	g_autofree char *written = record.is_taken ? json_dup(record.span) : NULL;

	*outcome = !splice.is_taken                 ? OUTCOME_ADDED
	           : g_str_equal(found, wanted)     ? OUTCOME_UNCHANGED
	           : g_strcmp0(found, written) == 0 ? OUTCOME_UPDATED
	           : written                        ? OUTCOME_EDITED
	                                            : OUTCOME_FOREIGN;
	if (*outcome >= OUTCOME_EDITED)
		return audit(plan, label, path, written ? written : wanted, found, error);
	if (*outcome != OUTCOME_UNCHANGED)
		apply(document, &splice);
	if (g_strcmp0(written, wanted) != 0)
		apply(manifest, &record);
	return true;
}

/* What root makes in someone's home is theirs. */
static bool give(const char *path, const struct stat *like, GError **error)
{
	return chown(path, geteuid() == 0 ? like->st_uid : (uid_t)-1, like->st_gid) == 0 || errno == EPERM ||
	       file_fail(error, "cannot set the owner of %s", path);
}

/* Gives the status of the folder that `path` is in. */
static bool make_folder_for(const char *path, struct stat *status, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);

	return stat(folder, status) == 0 ||
	       (make_folder_for(folder, status, error) &&
	        (mkdir(folder, 0700) == 0 || file_fail(error, "cannot create %s", folder)) &&
	        give(folder, status, error));
}

static bool save(Document *document, GError **error)
{
	const char *path = document->target ? document->target : document->path;

	return (document->target || make_folder_for(path, &document->status, error)) &&
	       file_replace(path, buffer_span(&document->text), error) &&
	       give(path, &document->status, error) &&
	       (!document->target || chmod(path, document->status.st_mode & ALLPERMS) == 0 ||
	        file_fail(error, "cannot set the mode of %s", path));
}

bool plan_carry_out(Plan *plan, GError **error)
{
	Document *manifest = document_at(plan, plan->manifest, error);

	if (!manifest)
		return false;
	for (guint i = 0; i < plan->documents->len; i++) {
		const Document *document = plan->documents->pdata[i];

		if (document->has_changed && document->target && access(document->target, W_OK) != 0)
			return file_fail(error, "cannot change %s", document->path);
	}
	for (guint i = 0; i < plan->documents->len; i++) {
		Document *document = plan->documents->pdata[i];

		if (document->has_changed && document != manifest && !save(document, error))
			return false;
	}
	/* Last, so that it never disowns an entry that could not be replaced. One that was replaced is known
	 * by its text when this is run again. */
	return !manifest->has_changed || save(manifest, error);
}
