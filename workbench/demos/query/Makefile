query: main.c query.c query.h
	$(CC) $(CFLAGS) -o $@ main.c query.c $(LDFLAGS)

check: query
	for sample in samples/*; do ./query $$sample; done | diff expected.out -

.PHONY: check
