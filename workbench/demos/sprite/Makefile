sprite: sprite.c
	$(CC) $(CFLAGS) -o $@ sprite.c $(LDFLAGS)

check: sprite
	for sample in samples/*; do ./sprite $$sample; done | diff expected.out -

.PHONY: check
