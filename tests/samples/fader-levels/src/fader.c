#include "fader.h"

#include "gains.h"

#define CLAMP(x, lo, hi) ((x) < (lo) ? (lo) : (x) > (hi) ? (hi) : (x))
#define GAIN(ch) (gain_table[(ch)->level])

enum { EV_SET = 0x10, EV_NUDGE = 0x20, EV_SAMPLE = 0x30 };

static void set_level(struct channel *ch, int level)
{
	ch->level = level;
}

static void nudge_level(struct channel *ch, int by)
{
	ch->level = CLAMP(ch->level + by, 0, GAIN_STEPS - 1);
}

static void mix_sample(struct channel *ch, int sample)
{
	ch->total += sample * GAIN(ch) / 256;
}

/* Each event is two bytes: its kind with a channel in the low bits, and a value. */
void fader_play(struct channel *channels, const unsigned char *events, size_t size)
{
	size_t i;

	for (i = 0; i + 1 < size; i += 2) {
		struct channel *ch = &channels[events[i] % CHANNELS];

		switch (events[i] & 0xf0) {
		case EV_SET:
			set_level(ch, events[i + 1]);
			break;
		case EV_NUDGE:
			nudge_level(ch, (signed char)events[i + 1]);
			break;
		case EV_SAMPLE:
			mix_sample(ch, (signed char)events[i + 1]);
			break;
		}
	}
}
