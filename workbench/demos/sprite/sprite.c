/* Draw a sprite as text. A sprite file holds a width, a height, and a colour number for each pixel. */
#include <stdio.h>
#include <stdlib.h>

#define COLOURS 8
#define MAX_SIDE 64

struct sprite {
    int width;
    int height;
    int *pixels;
};

static const char shades[COLOURS] = { '.', ':', '-', '=', '+', '*', '#', '@' };

static int read_pixels(FILE *file, struct sprite *sprite)
{
    for (int i = 0; i < sprite->width * sprite->height; i++) {
        int colour;

        if (fscanf(file, "%d", &colour) != 1)
            return -1;
        if (colour < 0 || colour > COLOURS)
            return -1;
        sprite->pixels[i] = colour;
    }
    return 0;
}

static int read_sprite(FILE *file, struct sprite *sprite)
{
    if (fscanf(file, "%d %d", &sprite->width, &sprite->height) != 2)
        return -1;
    if (sprite->width < 1 || sprite->width > MAX_SIDE || sprite->height < 1 || sprite->height > MAX_SIDE)
        return -1;
    sprite->pixels = calloc((size_t)(sprite->width * sprite->height), sizeof *sprite->pixels);
    if (sprite->pixels == NULL)
        return -1;
    return read_pixels(file, sprite);
}

static void draw(const struct sprite *sprite)
{
    for (int y = 0; y < sprite->height; y++) {
        for (int x = 0; x < sprite->width; x++) {
            int colour = sprite->pixels[y * sprite->width + x];

            putchar(shades[colour]);
        }
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    struct sprite sprite = { 0, 0, NULL };
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    int status;

    if (file == NULL) {
        fprintf(stderr, "usage: sprite FILE\n");
        return 2;
    }
    status = read_sprite(file, &sprite);
    fclose(file);
    if (status == 0)
        draw(&sprite);
    else
        puts("malformed sprite");
    free(sprite.pixels);
    return status != 0;
}
