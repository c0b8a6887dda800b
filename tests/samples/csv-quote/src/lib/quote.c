#include "quote.h"

#include <stdlib.h>
#include <string.h>

static int needs_quotes(const char *field, size_t len)
{
    return memchr(field, ',', len) || memchr(field, '"', len);
}

static size_t quoted_size(const char *field, size_t len)
{
    size_t size = len + 1;

    for (size_t i = 0; i < len; i++) {
        if (field[i] == '"') {
            size++;
        }
    }
    if (needs_quotes(field, len)) {
        size += 1;
    }
    return size;
}

char *csv_quote(const char *field, size_t len)
{
    int wrap = needs_quotes(field, len);
    char *out = malloc(quoted_size(field, len));
    size_t n = 0;

    if (out == NULL) {
        return NULL;
    }
    if (wrap) {
        out[n++] = '"';
    }
    for (size_t i = 0; i < len; i++) {
        if (field[i] == '"') {
            out[n++] = '"';
        }
        out[n++] = field[i];
    }
    if (wrap) {
        out[n++] = '"';
    }
    out[n] = '\0';
    return out;
}
