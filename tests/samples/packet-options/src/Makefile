optdump: main.o options.o
	$(CC) $(CFLAGS) -o $@ $^ $(LDFLAGS)

main.o options.o: options.h

check: optdump
	./optdump tests/ports.pkt | grep -qx '2 - 443'

.PHONY: check
