#include "timers.h"

#include <stdlib.h>
#include <string.h>

int tq_add(struct tq *q, const char *label, int due)
{
	struct tq_timer *t = malloc(sizeof(*t));

	if (!t)
		return -1;
	t->label = strdup(label);
	t->due = due;
	t->next = q->head;
	q->head = t;
	return 0;
}

static void tq_release(struct tq_timer *t)
{
	free(t->label);
	free(t);
}

void tq_cancel(struct tq *q, const char *label)
{
	struct tq_timer **link = &q->head, *t;

	while ((t = *link) && strcmp(t->label, label))
		link = &t->next;
	if (!t)
		return;
	*link = t->next;
	tq_release(t);
	q->notify(t, "cancelled");
}

void tq_advance(struct tq *q, int now)
{
	struct tq_timer **link = &q->head, *t;

	while ((t = *link)) {
		if (t->due > now) {
			link = &t->next;
			continue;
		}
		*link = t->next;
		q->notify(t, "fired");
		tq_release(t);
	}
}
