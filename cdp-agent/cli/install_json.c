/* Entries in JSON settings. */
#include "cdp-agent/cli/install_syntax.h"

#include "lib/shape.h"

typedef struct {
	const char *line_end; /* NULL puts everything on one line */
	Span indent;
} Layout;

static const Layout one_line = { 0 };

static void break_line(Buffer *out, const Layout *layout, unsigned depth)
{
	if (!layout->line_end)
		return;
	buffer_add_text(out, layout->line_end);
	while (depth--)
		buffer_add(out, layout->indent);
}

static void add_name(Buffer *out, const Layout *layout, Span name)
{
	json_encode(out, name);
	buffer_add_text(out, layout->line_end ? ": " : ":");
}

static void lay_out_next(Buffer *out, Reader *reader, const Layout *layout, unsigned depth)
{
	g_auto(Buffer) scratch = { 0 };
	JsonType type = reader_peek(reader);
	bool is_object = type == JSON_OBJECT, is_empty = true;
	Span name;

	if (type == JSON_STRING) {
		json_encode(out, json_text(reader_take(reader), &scratch));
		return;
	}
	if (!reader_enter(reader, is_object ? JSON_OBJECT : JSON_ARRAY)) {
		buffer_add(out, reader_take(reader));
		return;
	}
	buffer_add_char(out, is_object ? '{' : '[');
	for (; is_object ? reader_next_member(reader, &name) : reader_next_item(reader); is_empty = false) {
		buffer_add_comma(out);
		break_line(out, layout, depth + 1);
		if (is_object)
			add_name(out, layout, json_text(name, &scratch));
		lay_out_next(out, reader, layout, depth + 1);
	}
	if (!is_empty)
		break_line(out, layout, depth);
	buffer_add_char(out, is_object ? '}' : ']');
}

static void lay_out(Buffer *out, Span value, const Layout *layout, unsigned depth)
{
	Reader reader = reader_of(value);

	lay_out_next(out, &reader, layout, depth);
}

static Span inside(Span container)
{
	g_assert(container.data);
	return (Span){ container.data + 1, container.len - 2 };
}

static bool is_one_line(Span container)
{
	return span_trim(inside(container)).len && !memchr(container.data, '\n', container.len);
}

/* The file's own, as its first line of members shows it. */
static Layout layout_of(Span file, Span top)
{
	Span held = inside(top), line = span_of("");

	if (is_one_line(top))
		return one_line;
	for (span_take_line(&held); held.len && !span_trim(line).len;)
		line = span_take_line(&held);

	Span member = span_trim(line);

	return (Layout){ install_line_end(file),
		         member.len ? span_between(line.data, member.data) : span_of("  ") };
}

/* Adds a last member to an object, or with no name a last item to an array. */
static void append(Splice *splice, Span container, unsigned depth, const Layout *layout, const char *name,
                   Span value)
{
	Span held = span_trim(inside(container));

	if (is_one_line(container))
		layout = &one_line;
	splice->span = held.len ? (Span){ held.data + held.len, 0 } : inside(container);
	buffer_add_text(&splice->text, held.len ? "," : "");
	break_line(&splice->text, layout, depth + 1);
	if (name)
		add_name(&splice->text, layout, span_of(name));
	lay_out(&splice->text, value, layout, depth + 1);
	if (!held.len)
		break_line(&splice->text, layout, depth);
}

static void replace(Splice *splice, Span old, unsigned depth, const Layout *layout, Span value)
{
	splice->span = old;
	splice->is_taken = true;
	lay_out(&splice->found, old, &one_line, 0);
	lay_out(&splice->text, value, memchr(old.data, '\n', old.len) ? layout : &one_line, depth);
}

static Span find_our_hook(Span groups)
{
	JSON_FOR_EACH(group, groups) {
		JSON_FOR_EACH(hook, json_get(group, "hooks")) {
			g_autofree char *command = json_dup(json_get(hook, "command"));

			if (command && g_regex_match_simple("cdp-agent['\"]?\\s+'?hook\\b", command, 0, 0))
				return group;
		}
	}
	return SPAN_NONE;
}

static bool expect(Span value, JsonType type, const char *name, GError **error)
{
	return !value.data || json_type_of(value) == type ||
	       problem_set(error, PROBLEM_INVALID_BODY, "%s must be an %s", name,
	                   type == JSON_ARRAY ? "array" : "object");
}

static bool place(Span file, const Piece *entry, bool is_hook, Splice *splice, GError **error)
{
	Span top = span_of("{}");
	bool is_blank = !span_trim(file).len;

	if ((!is_blank && !reader_document(file, READER_MAX_DEPTH, shape_any, &top, error)) ||
	    !expect(top, JSON_OBJECT, "the whole", error))
		return false;

	Layout layout = layout_of(file, top);
	Span section = json_get(top, entry->section), member = json_get(section, entry->name);
	g_autoptr(json_object) whole = jsonc_object(
		entry->section,
		jsonc_object(entry->name,
	                     is_hook ? jsonc_array_of(jsonc_raw(entry->text)) : jsonc_raw(entry->text), NULL),
		NULL);
	Span new_top = jsonc_span(whole), new_section = json_get(new_top, entry->section);

	if (!expect(section, JSON_OBJECT, entry->section, error) ||
	    (is_hook && !expect(member, JSON_ARRAY, entry->name, error)))
		return false;

	Span old = is_hook ? find_our_hook(member) : member;

	if (old.data) {
		replace(splice, old, is_hook ? 3 : 2, &layout, entry->text);
	} else if (member.data) {
		append(splice, member, 2, &layout, NULL, entry->text);
	} else if (section.data) {
		append(splice, section, 1, &layout, entry->name, json_get(new_section, entry->name));
	} else if (!is_blank) {
		append(splice, top, 0, &layout, entry->section, new_section);
	} else {
		splice->span = file;
		lay_out(&splice->text, new_top, &layout, 0);
		break_line(&splice->text, &layout, 0);
	}
	return true;
}

bool install_json_member(Span file, const Piece *entry, Splice *splice, GError **error)
{
	return place(file, entry, false, splice, error);
}

bool install_json_hook(Span file, const Piece *entry, Splice *splice, GError **error)
{
	return place(file, entry, true, splice, error);
}
