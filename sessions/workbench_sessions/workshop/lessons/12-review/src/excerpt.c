#include <stdio.h>
#include <string.h>

static const char TEXT[] = "the quick brown fox jumps over the lazy dog";

/* Prints `count` letters of the text, from `start` on. */
static int excerpt(unsigned start, unsigned count)
{
    unsigned size = strlen(TEXT);
    if (start > size)
        return -1;
    for (unsigned i = 0; i < count; i++)
        putchar(TEXT[start + i]);
    putchar('\n');
    return 0;
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    unsigned start, count;
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "%u %u", &start, &count) != 2 || excerpt(start, count) < 0)
            puts("refused");
    fclose(file);
    return 0;
}
