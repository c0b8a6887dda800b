#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "quote.h"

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

    int status = 0;
    for (char *field = data; *field && !status;) {
        size_t len = strcspn(field, "\t\n");
        char *quoted = csv_quote(field, len);
        status = !quoted || printf("%s%c", quoted, field[len] == '\t' ? ',' : '\n') < 0;
        free(quoted);
        field += len + (field[len] != '\0');
    }
    free(data);
    return status;
}
