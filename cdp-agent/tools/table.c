#include "cdp-agent/tools/handlers.h"

/* clang-format off */
#define OPTIONAL(name_, type_, help_) { .name = (name_), .type = (type_), .help = (help_) }
#define REQUIRED(name_, type_, help_) { .name = (name_), .type = (type_), .help = (help_), .required = true }
#define SELECTOR_HELP "CSS, or text=Sign in"
#define REF_HELP "From a snapshot, such as e12"
#define ELEMENT OPTIONAL("selector", PARAM_TEXT, SELECTOR_HELP), OPTIONAL("ref", PARAM_TEXT, REF_HELP)
#define PAGING OPTIONAL("cursor", PARAM_COUNT, "Where to go on, from the last reply"), \
	OPTIONAL("find", PARAM_TEXT, "Only the lines with this text")

const Tool tools[] = {
	{ "browser_navigate", "Load a URL, or move in history. Pages start with the user's saved logins.",
	  tool_navigate, NEEDS_ANY_PAGE, .one_of = "url history",
	  .params = { OPTIONAL("url", PARAM_TEXT, NULL), { .name = "history", .choices = "back forward reload" } } },
	{ "browser_snapshot", "Read the page as an outline with refs, across frames and shadow roots.",
	  tool_snapshot, .read_only = true, .looks = true, .params = { PAGING } },
	{ "browser_snapshot_refs", "List only the page's links, buttons and fields, with refs.",
	  tool_snapshot_refs, .read_only = true, .looks = true, .params = { PAGING } },
	{ "browser_click", "Click the first visible match, and wait for a navigation that this starts.",
	  tool_click, .is_input = true, .aims_first = true,
	  .params = { REQUIRED("selector", PARAM_TEXT, SELECTOR_HELP) } },
	{ "browser_click_ref", "Click an element from a snapshot.",
	  tool_click, .is_input = true, .aims_first = true,
	  .params = { REQUIRED("ref", PARAM_TEXT, REF_HELP) } },
	{ "browser_click_at", "Click a point of the viewport, in CSS pixels.",
	  tool_click, .is_input = true, .aims_first = true,
	  .params = { REQUIRED("x", PARAM_NUMBER, NULL), REQUIRED("y", PARAM_NUMBER, NULL) } },
	{ "browser_fill", "Replace a field's text. Give selector or ref.",
	  tool_fill, .is_input = true, .aims_first = true, .one_of = "selector ref",
	  .params = { ELEMENT, REQUIRED("text", PARAM_TEXT, NULL) } },
	{ "browser_select", "Choose options of a <select>. Give selector or ref.",
	  tool_select, .is_input = true, .one_of = "selector ref",
	  .params = { ELEMENT, REQUIRED("values", PARAM_TEXTS, "Values or labels") } },
	{ "browser_upload", "Give files to a file field, or to the button that opens a file chooser. Give selector or ref.",
	  tool_upload, .one_of = "selector ref",
	  .params = { ELEMENT, REQUIRED("paths", PARAM_TEXTS, "In the workspace") } },
	{ "browser_type_text", "Type into the focused element, key by key.",
	  tool_type_text, .is_input = true, .params = { REQUIRED("text", PARAM_TEXT, NULL) } },
	{ "browser_key_press", "Press a key.",
	  tool_key_press, .is_input = true, .params = { REQUIRED("key", PARAM_TEXT, "Such as Enter, ArrowDown or Control+A") } },
	{ "browser_mouse_move", "Hover over an element, or move the mouse to x and y.",
	  tool_mouse_move, .is_input = true, .one_of = "selector ref x",
	  .params = { ELEMENT, OPTIONAL("x", PARAM_NUMBER, NULL), OPTIONAL("y", PARAM_NUMBER, NULL) } },
	{ "browser_scroll", "Scroll by dx and dy pixels, or bring an element into view. With both, scroll the box that it is in.",
	  tool_scroll, .is_input = true, .params = { ELEMENT, OPTIONAL("dx", PARAM_NUMBER, NULL), OPTIONAL("dy", PARAM_NUMBER, NULL) } },
	{ "browser_wait", "Wait until the page shows a text or an element, or its URL contains a text.",
	  tool_wait, .one_of = "text selector url",
	  .params = { OPTIONAL("text", PARAM_TEXT, NULL), OPTIONAL("selector", PARAM_TEXT, SELECTOR_HELP),
	              OPTIONAL("url", PARAM_TEXT, NULL) } },
	{ "browser_dialog", "Answer the open alert, confirm or prompt.",
	  tool_dialog, NEEDS_ANY_PAGE,
	  .params = { REQUIRED("accept", PARAM_FLAG, NULL), OPTIONAL("text", PARAM_TEXT, "For a prompt") } },
	{ "browser_evaluate", "Run JavaScript in the page, and return its value. A promise is awaited, and a function called.",
	  tool_evaluate, .params = { REQUIRED("expression", PARAM_TEXT, NULL) } },
	{ "browser_screenshot", "Save a PNG, and return its path. A snapshot is cheaper for reading.",
	  tool_screenshot, .read_only = true,
	  .params = { OPTIONAL("filename", PARAM_TEXT, "A bare .png name, to keep it; others are removed after 30 minutes"),
	              OPTIONAL("full_page", PARAM_FLAG, NULL), OPTIONAL("inline", PARAM_FLAG, "Also return the picture") } },
	{ "browser_live_shot", "Refresh browser-live.png and browser-live.json, which the user's console shows.",
	  tool_live_shot, .read_only = true, .while_held = true },
	{ "browser_new_page", "Open a page, and make it current.",
	  tool_new_page, NEEDS_SESSION,
	  .params = { OPTIONAL("url", PARAM_TEXT, NULL), OPTIONAL("isolated", PARAM_FLAG, "With no cookies or logins") } },
	{ "browser_list_pages", "List the session's pages.", tool_list_pages, NEEDS_NOTHING, .read_only = true },
	{ "browser_switch_page", "Make another page current. Earlier refs end.",
	  tool_switch_page, NEEDS_NOTHING, .params = { REQUIRED("index", PARAM_COUNT, NULL) } },
	{ "browser_close_page", "Close a page; by default the current one.",
	  tool_close_page, NEEDS_NOTHING, .params = { OPTIONAL("index", PARAM_COUNT, NULL) } },
	{ "browser_downloads", "List the session's downloads.", tool_downloads, NEEDS_NOTHING, .read_only = true },
	{ "browser_console", "The page's recent console messages and errors.", tool_console, NEEDS_NOTHING, .read_only = true },
	{ "browser_network", "The page's recent requests.", tool_network, NEEDS_NOTHING, .read_only = true },
	{ "browser_session",
	  "Manage sessions, which are separate browser contexts that work side by side. Every tool takes a session's handle as "
	  "`session`; without it the current one is used, and made if need be. attach and attach_current take over a tab of the "
	  "user's; release leaves the tabs open.",
	  tool_session, NEEDS_NOTHING, .while_held = true,
	  .params = { { .name = "action", .choices = "create list rename release close user_tabs attach attach_current", .required = true },
	              OPTIONAL("name", PARAM_TEXT, "For create and rename"), OPTIONAL("tab", PARAM_TEXT, "For attach: an id from user_tabs") } },
	{ "browser_close", "Save the session's logins, and close its pages.", tool_close, .needs = NEEDS_NOTHING },
	{ 0 },
};
/* clang-format on */
