#include <stdio.h>
#include <stdlib.h>

#include "url.h"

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

    url u;
    int status = url_parse(&u, data);
    if (status == URL_OK)
        printf("%s | %s | %ld | %s\n", u.scheme, u.host, u.port, u.path);
    url_clear(&u);
    free(data);
    return status;
}
