#include <stdio.h>
#include <stdlib.h>

#include "tally.h"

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

    int status = tally_report(data, size) < 0;
    free(data);
    return status;
}
