#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *copy_of(const char *text, size_t length)
{
    char *copy = calloc(length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

static int announce(const char *line)
{
    const char *colon = strchr(line, ':');
    if (!colon)
        return -1;
    char *name = copy_of(line, colon - line);
    if (!name)
        return -1;
    long port = strtol(colon + 1, NULL, 10);
    if (port < 1)
        return -1;
    if (port > 65535)
        return -2;
    printf("%s listens on %ld\n", name, port);
    free(name);
    return 0;
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        int result = announce(line);
        if (result < 0)
            puts(result == -2 ? "port too high" : "malformed");
    }
    fclose(file);
    return 0;
}
