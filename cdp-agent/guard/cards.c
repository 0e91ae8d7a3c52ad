#include "cdp-agent/guard/cards.h"

#include "common/lock.h"

#define ANSWER_TIMEOUT_MS ((gint64)5 * 60 * 1000)
#define GLANCE_MS 20

typedef struct {
	const Question *question;
	gint64 id;
	Deadline deadline;
	bool claimed, answered;
	Answer answer;
} Card;

struct Cards {
	Host *host;
	GMutex lock;
	GCond changed;
	GPtrArray *open;
	gint64 last_id;
};

Cards *cards_new(Host *host)
{
	return g_memdup2(&(Cards){ .host = host, .open = g_ptr_array_new() }, sizeof(Cards));
}

void cards_free(Cards *cards)
{
	g_ptr_array_unref(cards->open);
	g_free(cards);
}

Answer cards_ask(Cards *cards, const Question *question)
{
	LOCKED(&cards->lock);
	Card card = { question, ++cards->last_id, deadline_in(ANSWER_TIMEOUT_MS), .answer = ANSWER_NO };

	g_ptr_array_add(cards->open, &card);
	while (!card.answered && !g_atomic_int_get(question->withdrawn) && !deadline_passed(card.deadline))
		g_cond_wait_until(&cards->changed, &cards->lock, deadline_in(GLANCE_MS));
	g_ptr_array_remove(cards->open, &card);
	return card.answer;
}

char *cards_claim(Cards *cards, const void *topic, gint64 *id)
{
	LOCKED(&cards->lock);

	for (guint i = 0; i < cards->open->len; i++) {
		Card *card = cards->open->pdata[i];

		if (card->question->topic == topic && !card->claimed) {
			card->claimed = true;
			*id = card->id;
			return g_strdup(card->question->text);
		}
	}
	return NULL;
}

static Card *find(const Cards *cards, gint64 id)
{
	for (guint i = 0; i < cards->open->len; i++)
		if (((const Card *)cards->open->pdata[i])->id == id)
			return cards->open->pdata[i];
	return NULL;
}

bool cards_is_open(Cards *cards, gint64 id)
{
	LOCKED(&cards->lock);

	return find(cards, id) != NULL;
}

bool cards_reply(Cards *cards, gint64 id, Answer answer)
{
	LOCKED(&cards->lock);
	Card *card = find(cards, id);

	if (!card || (answer == ANSWER_NO_ONE && g_atomic_int_get(&cards->host->panel_port)))
		return card != NULL;
	card->answered = true;
	card->answer = answer;
	g_ptr_array_remove(cards->open, card);
	g_cond_broadcast(&cards->changed);
	return true;
}

bool cards_answer(Cards *cards, gint64 id, bool yes)
{
	return cards_reply(cards, id, yes ? ANSWER_YES : ANSWER_NO);
}

json_object *cards_describe(Cards *cards)
{
	LOCKED(&cards->lock);
	json_object *all = json_object_new_array();

	for (guint i = 0; i < cards->open->len; i++) {
		const Card *card = cards->open->pdata[i];
		const Question *question = card->question;

		json_object_array_add(
			all,
			jsonc_object("id", json_object_new_int64(card->id), "kind",
		                     jsonc_string(question->kind), "question", jsonc_string(question->text),
		                     "host", jsonc_string(question->host), "names",
		                     jsonc_strings(question->names), "session",
		                     jsonc_string(question->session), "seconds_left",
		                     json_object_new_int64(deadline_left_ms(card->deadline) / 1000), NULL));
	}
	return all;
}
