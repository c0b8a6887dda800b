fader: main.o fader.o gains.o
	$(CC) $(CFLAGS) -o $@ $^ $(LDFLAGS)

main.o fader.o gains.o: fader.h gains.h

gains.c: mkgains.sh
	sh mkgains.sh > $@
