/* What a tool is, and what its handler gets. */
#pragma once

#include "cdp-agent/guard/caller.h"
#include "cdp-agent/session/element.h"

/* Of a reply's text. Clients cut or refuse more. */
#define REPLY_MAX_BYTES 30000

/* What a handler may fill, so that notices still fit. */
#define TEXT_MAX_BYTES 27000

typedef enum {
	PARAM_TEXT,
	PARAM_NUMBER,
	PARAM_COUNT,
	PARAM_FLAG,
	PARAM_TEXTS
} ParamType;

typedef struct {
	const char *name; /* NULL ends a list */
	ParamType type;
	const char *help;    /* or NULL */
	const char *choices; /* for text: the allowed ones, separated by spaces; or NULL */
	bool required;
} Param;

/* What the dispatcher provides before the handler runs. The zero value provides the most, and waits its turn.
 */
typedef enum {
	NEEDS_PAGE,     /* the current page, with no dialog open, at an address that may be used */
	NEEDS_ANY_PAGE, /* the current page, whatever its state */
	NEEDS_SESSION,  /* a session, made if need be; it does not wait for page calls, nor do those below */
	NEEDS_NOTHING   /* the session if there is one */
} Needs;

typedef struct ToolCall ToolCall;

#define MAX_PARAMS 5

typedef struct {
	const char *name, *help;
	bool (*run)(ToolCall *call, GError **error);
	Needs needs;
	bool read_only;  /* it changes no page, so it needs no sync before or after it */
	bool is_input;   /* it only does what a mouse or a keyboard could */
	bool aims_first; /* it finds its element while the service is asked, and calls tool_catch_up() before
	                    it acts */
	bool looks;      /* it shows the model the page, as it must see it after the user has had it */
	bool while_held; /* it works while the user has taken over */
	Param params[MAX_PARAMS + 1];
	const char *one_of; /* names of parameters, separated by spaces, of which exactly one must be given;
	                       or NULL */
} Tool;

struct ToolCall {
	const Tool *tool;
	Caller *caller;
	Task task;
	Buffer arguments; /* JSON, which has been checked against the tool's parameters */
	Session *session;
	Page *page;
	GString *text;
	char *image; /* base64 of a PNG, or NULL */
	GPtrArray *strings;
	guint64 ticket;       /* see host.h */
	bool owes_checkpoint; /* which starts once the reply is on its way */
	bool owes_kit;   /* it keeps its turn after the reply, to get the new page ready for the next call */
	GError *refusal; /* from before it began to run */
};

/* The table ends with a row with no name. */
extern const Tool tools[];
const Tool *tool_named(Span json_string);

/* The `tools` of MCP's tools/list. */
json_object *tools_describe(void);

bool tool_check_arguments(const Tool *tool, Span arguments, GError **error);

/* Fails while the user has taken over the call's session, if it has one. */
bool tool_check_holder(const ToolCall *call, GError **error);

void tool_mask(const ToolCall *call, GString *text);
void tool_catch_up(const ToolCall *call);

/* An argument. One that was not given is absent, NULL, `otherwise` or false. Text lasts as long as the call.
 */
Span arg_json(const ToolCall *call, const char *name);
const char *arg_text(ToolCall *call, const char *name);
double arg_number(const ToolCall *call, const char *name, double otherwise);
bool arg_flag(const ToolCall *call, const char *name);
Locator arg_locator(ToolCall *call);
