#include <stdio.h>
#include <stdlib.h>

#include "fader.h"

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
	if (!file || fseek(file, 0, SEEK_END) != 0)
		return 2;
	size_t size = (size_t)ftell(file);
	unsigned char *data = malloc(size);
	rewind(file);
	size = fread(data, 1, size, file);
	fclose(file);

	struct channel channels[CHANNELS] = {{0, 0}};
	int status = size % 2;
	fader_play(channels, data, size);
	for (int i = 0; i < CHANNELS; i++)
		printf("%d: %ld\n", i, channels[i].total);
	free(data);
	return status;
}
