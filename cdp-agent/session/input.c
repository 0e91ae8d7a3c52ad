#include "cdp-agent/session/input.h"

enum {
	ALT = 1,
	CONTROL = 2,
	META = 4,
	SHIFT = 8
};

typedef struct {
	const char *key;
	int number; /* Windows's virtual key */
	const char *text, *code;
	int modifier;
} KeyInfo;

static const KeyInfo named_keys[] = {
	{ "Enter", 13, .text = "\r" },
	{ "Tab", .number = 9 },
	{ "Backspace", .number = 8 },
	{ "Escape", .number = 27 },
	{ "PageUp", .number = 33 },
	{ "PageDown", .number = 34 },
	{ "End", .number = 35 },
	{ "Home", .number = 36 },
	{ "ArrowLeft", .number = 37 },
	{ "ArrowUp", .number = 38 },
	{ "ArrowRight", .number = 39 },
	{ "ArrowDown", .number = 40 },
	{ "Insert", .number = 45 },
	{ "Delete", .number = 46 },
	{ "Shift", 16, .code = "ShiftLeft", .modifier = SHIFT },
	{ "Control", 17, .code = "ControlLeft", .modifier = CONTROL },
	{ "Alt", 18, .code = "AltLeft", .modifier = ALT },
	{ "Meta", 91, .code = "MetaLeft", .modifier = META },
};

/* The other keys of a US keyboard: what each gives without and with Shift. */
static const KeyInfo marks[] = {
	{ "  ", 32, .code = "Space" },         { ";:", 186, .code = "Semicolon" },
	{ "=+", 187, .code = "Equal" },        { ",<", 188, .code = "Comma" },
	{ "-_", 189, .code = "Minus" },        { ".>", 190, .code = "Period" },
	{ "/?", 191, .code = "Slash" },        { "`~", 192, .code = "Backquote" },
	{ "[{", 219, .code = "BracketLeft" },  { "\\|", 220, .code = "Backslash" },
	{ "]}", 221, .code = "BracketRight" }, { "'\"", 222, .code = "Quote" },
};

#define SHIFTED_DIGITS ")!@#$%^&*("
#define F1 112
#define FUNCTION_KEYS 12

typedef struct {
	KeyInfo info;
	char character[8], code[8];
} Stroke;

static void stroke_of_character(Stroke *stroke, gunichar c)
{
	const char *shifted = c < 128 ? strchr(SHIFTED_DIGITS, (int)c) : NULL;
	char plain = (char)(shifted   ? '0' + (shifted - SHIFTED_DIGITS)
	                    : c < 128 ? g_ascii_toupper((char)c)
	                              : 0);

	*stroke = (Stroke){
		.info = { .key = stroke->character, .text = stroke->character, .code = stroke->code }
	};
	g_unichar_to_utf8(c, stroke->character);
	if (g_ascii_isalnum(plain)) {
		stroke->info.number = (guchar)plain;
		g_snprintf(stroke->code, sizeof stroke->code, "%s%c",
		           g_ascii_isdigit(plain) ? "Digit" : "Key", plain);
	}
	for (size_t i = 0; plain && i < G_N_ELEMENTS(marks); i++) {
		if (!strchr(marks[i].key, plain))
			continue;
		stroke->info.number = marks[i].number;
		stroke->info.code = marks[i].code;
	}
}

static bool stroke_of_name(Stroke *stroke, const char *name)
{
	static const char *const synonyms[][2] = { { "Ctrl", "Control" },
		                                   { "Cmd", "Meta" },
		                                   { "Esc", "Escape" },
		                                   { "Return", "Enter" },
		                                   { "Space", " " } };
	guint64 number;

	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		name = g_ascii_strcasecmp(name, synonyms[i][0]) == 0 ? synonyms[i][1] : name;
	if (g_utf8_strlen(name, -1) == 1) {
		stroke_of_character(stroke, g_utf8_get_char(name));
		return true;
	}
	*stroke = (Stroke){ 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++)
		if (g_ascii_strcasecmp(name, named_keys[i].key) == 0)
			stroke->info = named_keys[i];
	if (g_ascii_toupper(name[0]) == 'F' &&
	    g_ascii_string_to_unsigned(name + 1, 10, 1, FUNCTION_KEYS, &number, NULL)) {
		g_snprintf(stroke->code, sizeof stroke->code, "F%d", (int)number);
		stroke->info = (KeyInfo){ .key = stroke->code, .number = F1 + (int)number - 1 };
	}
	return stroke->info.key != NULL;
}

static json_object *key_event(const KeyInfo *key, bool down, int modifiers)
{
	const char *text = down && !(modifiers & ~SHIFT) ? key->text : NULL;

	return jsonc_object("type",
	                    jsonc_string(!down  ? "keyUp"
	                                 : text ? "keyDown"
	                                        : "rawKeyDown"),
	                    "key", jsonc_string(key->key), "code",
	                    jsonc_string(key->code ? key->code : key->key), "text", jsonc_string(text),
	                    "windowsVirtualKeyCode", json_object_new_int(key->number), "modifiers",
	                    json_object_new_int(modifiers), NULL);
}

/* Events are handled in order, so only the last of a run is waited for. */
static bool tap(Page *page, Task *task, const KeyInfo *key, int modifiers, GError **error)
{
	cdp_post(page->cdp, page->channel, "Input.dispatchKeyEvent",
	         key_event(key, true, modifiers | key->modifier));
	return page_do(page, task, "Input.dispatchKeyEvent", key_event(key, false, modifiers), error);
}

/* Returns the modifiers that are down afterwards. */
static int move_modifiers(Page *page, int modifiers, bool down)
{
	int held = down ? 0 : modifiers;

	for (size_t i = 0; i < G_N_ELEMENTS(named_keys); i++) {
		if (!(named_keys[i].modifier & modifiers))
			continue;
		held ^= named_keys[i].modifier;
		cdp_post(page->cdp, page->channel, "Input.dispatchKeyEvent",
		         key_event(&named_keys[i], down, held));
	}
	return held;
}

bool input_press(Page *page, Task *task, const char *chord, GError **error)
{
	const char *rest = chord;
	Stroke stroke;
	int modifiers = 0;
	bool known = true;

	for (const char *plus; known && *rest && (plus = strchr(rest + 1, '+')); rest = plus + 1) {
		g_autofree char *name = g_strndup(rest, (size_t)(plus - rest));

		known = stroke_of_name(&stroke, name) && stroke.info.modifier;
		modifiers |= stroke.info.modifier;
	}
	if (!known || !stroke_of_name(&stroke, rest))
		return task_fail(error,
		                 "There is no key %.40s. Give a character, or a name such as Enter, "
		                 "ArrowDown or Control+A.",
		                 chord);
	if (modifiers && g_ascii_isalpha(stroke.character[0]))
		stroke.character[0] = (char)(modifiers & SHIFT ? g_ascii_toupper(stroke.character[0])
		                                               : g_ascii_tolower(stroke.character[0]));

	bool pressed = tap(page, task, &stroke.info, move_modifiers(page, modifiers, true), error);

	move_modifiers(page, modifiers, false);
	return pressed;
}

bool input_type(Page *page, Task *task, const char *text, GError **error)
{
	for (const char *at = text; *at; at = g_utf8_next_char(at)) {
		Stroke stroke;

		if (*at == '\r' && at[1] == '\n')
			continue;
		if (*at == '\n' || *at == '\r' || *at == '\t')
			stroke_of_name(&stroke, *at == '\t' ? "Tab" : "Enter");
		else
			stroke_of_character(&stroke, g_utf8_get_char(at));
		if (!task_check(task, error) || !tap(page, task, &stroke.info, 0, error))
			return false;
	}
	return true;
}

bool input_insert(Page *page, Task *task, Span json_string, GError **error)
{
	if (json_is(json_string, ""))
		return input_press(page, task, "Delete", error);
	return page_do(page, task, "Input.insertText", jsonc_object("text", jsonc_raw(json_string), NULL),
	               error);
}

static json_object *mouse_event(const char *type, Point point, bool with_button)
{
	return jsonc_object("type", jsonc_string(type), "x", json_object_new_double(point.x), "y",
	                    json_object_new_double(point.y), "button",
	                    with_button ? jsonc_string("left") : NULL, "clickCount",
	                    json_object_new_int(with_button), NULL);
}

bool input_move(Page *page, Task *task, Point point, GError **error)
{
	return page_do(page, task, "Input.dispatchMouseEvent", mouse_event("mouseMoved", point, false),
	               error);
}

/* A move alone would wait for the next frame to be drawn. The press behind it sends it on at once. */
bool input_click(Page *page, Task *task, Point point, GError **error)
{
	cdp_post(page->cdp, page->channel, "Input.dispatchMouseEvent",
	         mouse_event("mouseMoved", point, false));
	cdp_post(page->cdp, page->channel, "Input.dispatchMouseEvent",
	         mouse_event("mousePressed", point, true));
	return page_do(page, task, "Input.dispatchMouseEvent", mouse_event("mouseReleased", point, true),
	               error);
}
