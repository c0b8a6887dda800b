laps: laps.c
	$(CC) $(CFLAGS) -o $@ laps.c $(LDFLAGS)

check: laps
	for sample in samples/*; do ./laps $$sample; done | diff expected.out -

.PHONY: check
