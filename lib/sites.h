/* A set of sites, each with a version. A site is a host and its subdomains. */
#pragma once

#include "lib/shape.h"
#include "lib/state.h"

typedef struct {
	Span name; /* canonical, and followed by a NUL */
	gint64 version;
} Site;

/* The tree's values are Site pointers, sorted by name. */
typedef GTree Sites;

Sites *sites_new(void);
Sites *sites_copy(Sites *sites); /* NULL gives NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sites, g_tree_unref)

#define SITE_RULE "a host name such as example.com, with no scheme, port or path"

/* Adds a site, or sets its version. Fails if the name does not keep SITE_RULE. */
bool sites_add(Sites *sites, Span name, gint64 version);

/* The version of exactly this site, or 0. */
gint64 sites_get(Sites *sites, Span name);

/* The highest version among the sites that a domain or origin belongs to, or 0. */
gint64 sites_version_for(Sites *sites, const char *scope);

/* Whether a domain or origin belongs to one of the sites. NULL stands for every site. */
bool sites_cover(Sites *sites, const char *scope);

/* Whether both have the same names. */
bool sites_equal(Sites *a, Sites *b);

/* Remove from a state every scope that the sites cover, or every other one. */
void sites_remove_from(Sites *sites, State *state);
void sites_keep_in(Sites *sites, State *state);

/* A new set: what `limit` covers of `sites`, with the versions that it has there. NULL stands for every site.
 */
Sites *sites_within(Sites *sites, Sites *limit);

/* As JSON: an array of names, or an object of versions. The ReadFuncs' target is a `Sites *`, made if NULL.
 */
bool sites_read_names(Reader *reader, void *target, GError **error);
bool sites_read_versions(Reader *reader, void *target, GError **error);

/* Append a whole member. NULL, and an object that would be empty, are left out. */
void sites_write_names(Buffer *out, const char *member, Sites *sites);
void sites_write_versions(Buffer *out, const char *member, Sites *sites);
