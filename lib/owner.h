/* Whose logins these are. */
#pragma once

#include "lib/shape.h"

#define OWNER_DEFAULT "default"
#define OWNER_RULE LABEL_RULE " or comma"

typedef enum {
	OWNER_TENANT,
	OWNER_USER,
	OWNER_PROFILE,
	OWNER_PARTS
} OwnerPart;

typedef struct {
	char *names[OWNER_PARTS]; /* NULL where not known */
} Owner;

typedef struct {
	const char *word;   /* as in "--user" */
	const char *header; /* in HTTP */
	const char *member; /* in JSON */
} OwnerPartInfo;

extern const OwnerPartInfo owner_parts[OWNER_PARTS];

/* Rows for shape_read(), for an Owner at this offset of the target. */
/* clang-format off */
#define OWNER_FIELDS(offset) \
	{ "tenant_id", shape_label, (offset) + offsetof(Owner, names[OWNER_TENANT]), false }, \
	{ "user_id", shape_label, (offset) + offsetof(Owner, names[OWNER_USER]), false }, \
	{ "profile", shape_label, (offset) + offsetof(Owner, names[OWNER_PROFILE]), false }
/* clang-format on */

void owner_clear(Owner *owner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Owner, owner_clear)

bool owner_name_is_valid(const char *name);

/* Copies the names that `owner` lacks from `from`. */
void owner_fill(Owner *owner, const Owner *from);

/* Gives a missing tenant or profile its default. */
void owner_fill_defaults(Owner *owner);

/* The first part that both know and disagree on, or OWNER_PARTS. */
OwnerPart owner_conflict(const Owner *a, const Owner *b);

/* Appends the known names as members. */
void owner_write(Buffer *out, const Owner *owner);
