#ifndef QUERY_H
#define QUERY_H

#include <stddef.h>

/* One name=value pair of a URL's query, with its escapes decoded. */
struct field {
    char *name;
    char *value;
    struct field *next;
};

/* Parse `size` bytes, which need not end in a NUL. Returns 0, or -1 if they are malformed. */
int query_parse(const char *text, size_t size, struct field **fields);

void query_free(struct field *fields);

#endif
