#include <limits.h>
#include <stdio.h>

#include "timers.h"

static void log_timer(const struct tq_timer *t, const char *what)
{
	printf("%s %s, due at %d\n", what, t->label, t->due);
}

int main(void)
{
	struct tq q = { NULL, log_timer };
	char line[80], label[32];
	int when;

	while (fgets(line, sizeof(line), stdin)) {
		if (sscanf(line, "add %31s %9d", label, &when) == 2)
			tq_add(&q, label, when);
		else if (sscanf(line, "cancel %31s", label) == 1)
			tq_cancel(&q, label);
		else if (sscanf(line, "tick %9d", &when) == 1)
			tq_advance(&q, when);
	}
	tq_advance(&q, INT_MAX);
	return 0;
}
