#include <stdio.h>
#include <stdlib.h>

#include "calc.h"

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file || fseek(file, 0, SEEK_END) != 0)
        return 2;
    size_t size = (size_t)ftell(file);
    char *data = calloc(size + 1, 1);
    rewind(file);
    size = fread(data, 1, size, file);
    fclose(file);

    calc_t calc = {.next = data};
    unsigned value = calc_eval(&calc);
    int status = calc.error != NULL;
    printf("%u %s\n", value, status ? calc.error : "ok");
    free(data);
    return status;
}
