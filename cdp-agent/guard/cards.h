/* The questions that wait for the user. Each is put to the client whose call it holds up, and shown in the
 * panel; the first answer counts. For any thread. */
#pragma once

#include "cdp-agent/session/host.h"

typedef enum {
	ANSWER_NO,
	ANSWER_YES,
	ANSWER_NO_ONE /* there is no way to ask a person */
} Answer;

typedef struct {
	const char *kind, *text;
	const char *session, *host; /* or NULL */
	const char *const *names;   /* or NULL */
	const void *topic;          /* the Task or the Session that waits */
	const int *withdrawn;       /* atomic; once it is set the answer is no */
} Question;

typedef struct Cards Cards;

Cards *cards_new(Host *host);

/* No question may be open. */
void cards_free(Cards *cards);

/* Waits for the answer. None in five minutes is a no. */
Answer cards_ask(Cards *cards, const Question *question);

/* The text of a question on this topic that no client has been given, as a new string; or NULL. */
char *cards_claim(Cards *cards, const void *topic, gint64 *id);

/* Both return false if the question is no longer open. With a panel, ANSWER_NO_ONE leaves it open. */
bool cards_reply(Cards *cards, gint64 id, Answer answer);
bool cards_answer(Cards *cards, gint64 id, bool yes);

bool cards_is_open(Cards *cards, gint64 id);

/* An array of {id, kind, question, host, names, session, seconds_left}. */
json_object *cards_describe(Cards *cards);
