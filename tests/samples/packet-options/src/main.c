#include <stdio.h>
#include <stdlib.h>

#include "options.h"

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

    struct option *options = NULL;
    int status = options_parse(data, size, &options) != 0;
    if (status)
        puts("malformed packet");
    for (struct option *option = options; option; option = option->next)
        printf("%d %s %u\n", option->type, option->name ? option->name : "-", option->highest_port);
    options_free(options);
    free(data);
    return status;
}
