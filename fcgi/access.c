#include "fcgi/access.h"

#define BEARER "Bearer "

static bool read_identity(const Request *request, Owner *owner, GError **error)
{
	for (OwnerPart part = 0; part < OWNER_PARTS; part++) {
		const char *header = owner_parts[part].header;
		unsigned count;

		owner->names[part] = g_strdup(request_header(request, header, &count));
		if (count > 1)
			return problem_set(error, PROBLEM_INVALID_IDENTITY, "%s was sent more than once",
			                   header);
		if (count && !owner_name_is_valid(owner->names[part]))
			return problem_set(error, PROBLEM_INVALID_IDENTITY, "%s must be " OWNER_RULE, header);
	}
	return true;
}

static bool admit_internal(Request *request, GError **error)
{
	Owner *owner = &request->caller.owner;

	if (!read_identity(request, owner, error))
		return false;
	owner_fill_defaults(owner);
	return owner->names[OWNER_USER] ||
	       problem_set(error, PROBLEM_INVALID_IDENTITY, "%s is required", owner_parts[OWNER_USER].header);
}

static bool admit_run(Request *request, Need need, GError **error)
{
	const char *credentials = request_header(request, "Authorization", NULL);
	g_auto(Owner) named = { 0 };

	if (!credentials || g_ascii_strncasecmp(credentials, BEARER, strlen(BEARER)) != 0)
		return problem_set(error, PROBLEM_UNAUTHORIZED,
		                   "send the internal token through nginx, or a run token");

	const char *token = credentials + strlen(BEARER);

	if (!run_token_verify(request->store->keys->keyring, token + strspn(token, " "),
	                      request->received_ms / 1000, &request->caller, error) ||
	    !read_identity(request, &named, error))
		return false;

	OwnerPart conflict = owner_conflict(&named, &request->caller.owner);

	if (conflict != OWNER_PARTS)
		return problem_set(error, PROBLEM_FORBIDDEN, "%s is not that of the run token",
		                   owner_parts[conflict].header);
	if (need == NEEDS_INTERNAL || need == NEEDS_OPERATOR)
		return problem_set(error, PROBLEM_FORBIDDEN,
		                   "a run token can only read and commit; this needs the internal token");
	return need == NEEDS_READ || !request->caller.read_only ||
	       problem_set(error, PROBLEM_READ_ONLY, "this run token is read-only");
}

bool access_check(Request *request, Need need, GError **error)
{
	if (need == NEEDS_NOTHING)
		return true;

	/* Only nginx can set this parameter: those made from headers all start with HTTP_. */
	if (strcmp(request_param(request, "AUTHSTATE_CALLER"), "internal") == 0)
		return need == NEEDS_OPERATOR || admit_internal(request, error);
	return admit_run(request, need, error);
}
