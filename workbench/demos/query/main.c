/* Print the fields of the URL query in a file. */
#include "query.h"

#include <stdio.h>
#include <stdlib.h>

static char *load(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    char *text;

    if (file == NULL)
        return NULL;
    fseek(file, 0, SEEK_END);
    *size = (size_t)ftell(file);
    rewind(file);
    text = malloc(*size);
    if (text != NULL)
        *size = fread(text, 1, *size, file);
    fclose(file);
    return text;
}

int main(int argc, char **argv)
{
    struct field *fields;
    size_t size = 0;
    char *text = argc == 2 ? load(argv[1], &size) : NULL;
    int status;

    if (text == NULL) {
        fprintf(stderr, "usage: query FILE\n");
        return 2;
    }
    status = query_parse(text, size, &fields);
    free(text);
    if (status != 0) {
        puts("malformed query");
        return 1;
    }
    for (struct field *field = fields; field != NULL; field = field->next)
        printf("%s: %s\n", field->name, field->value);
    query_free(fields);
    return 0;
}
