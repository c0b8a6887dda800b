struct tq_timer {
	char *label;
	int due;
	struct tq_timer *next;
};

struct tq {
	struct tq_timer *head;
	void (*notify)(const struct tq_timer *t, const char *what);
};

int tq_add(struct tq *q, const char *label, int due);
void tq_cancel(struct tq *q, const char *label);
void tq_advance(struct tq *q, int now);
