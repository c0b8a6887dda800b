#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_PIXELS 1000000

static int draw(uint32_t width, uint32_t height)
{
    if (width == 0 || height == 0)
        return -1;
    uint32_t pixels = width * height;
    if (pixels > MOST_PIXELS)
        return -1;
    uint8_t *picture = calloc(pixels, 1);
    if (!picture)
        return -1;
    picture[0] = picture[width - 1] = 255;
    picture[(size_t)(height - 1) * width] = 255;
    printf("%u pixels\n", pixels);
    free(picture);
    return 0;
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    uint32_t width, height;
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "%u %u", &width, &height) != 2 || draw(width, height) < 0)
            puts("refused");
    fclose(file);
    return 0;
}
