#include <stdio.h>
#include <stdlib.h>

#include "mask.h"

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

    Mask mask = { NULL, 0, 0 };
    int status = !maskDecode(&mask, data, size);
    for (int i = 0; i < mask.area; i++)
        printf("%02x", mask.cells[i]);
    puts(status ? "not a mask" : "");
    free(mask.cells);
    free(data);
    return status;
}
