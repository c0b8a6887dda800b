#include <stddef.h>

#define CHANNELS 4

struct channel {
	int level;
	long total;
};

void fader_play(struct channel *channels, const unsigned char *events, size_t size);
