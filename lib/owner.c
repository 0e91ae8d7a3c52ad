#include "lib/owner.h"

const OwnerPartInfo owner_parts[OWNER_PARTS] = {
	[OWNER_TENANT] = { "tenant", "X-Tenant-Id", "tenant_id" },
	[OWNER_USER] = { "user", "X-User-Id", "user_id" },
	[OWNER_PROFILE] = { "profile", "X-Profile", "profile" },
};

void owner_clear(Owner *owner)
{
	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		g_clear_pointer(&owner->names[part], g_free);
}

bool owner_name_is_valid(const char *name)
{
	return label_is_valid(name) && !strchr(name, ',');
}

void owner_fill(Owner *owner, const Owner *from)
{
	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		if (!owner->names[part])
			owner->names[part] = g_strdup(from->names[part]);
}

void owner_fill_defaults(Owner *owner)
{
	owner_fill(owner, &(Owner){ { [OWNER_TENANT] = OWNER_DEFAULT, [OWNER_PROFILE] = OWNER_DEFAULT } });
}

OwnerPart owner_conflict(const Owner *a, const Owner *b)
{
	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		if (a->names[part] && b->names[part] && strcmp(a->names[part], b->names[part]) != 0)
			return part;
	return OWNER_PARTS;
}

void owner_write(Buffer *out, const Owner *owner)
{
	for (OwnerPart part = 0; part < OWNER_PARTS; part++)
		json_encode_text_member(out, owner_parts[part].member, owner->names[part]);
}
