#include "boxes.h"

#include <stdio.h>
#include <string.h>

#define BOX_HEADER 8
#define RETURN_IF(condition, code) \
    if (condition)                 \
    return (code)

struct box {
    size_t size; /* with its header */
    char type[5];
};

static int read_header(struct box *box, const unsigned char *p, size_t left)
{
    RETURN_IF(left < BOX_HEADER, BOX_TRUNCATED);
    box->size = (size_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3];
    RETURN_IF(box->size > left, BOX_BAD_SIZE);
    memcpy(box->type, p + 4, 4);
    box->type[4] = '\0';
    return BOX_OK;
}

int boxes_list(const unsigned char *data, size_t size)
{
    size_t offset = 0, padding = 0;

    while (offset < size) {
        struct box box;
        int rc = read_header(&box, data + offset, size - offset);

        RETURN_IF(rc != BOX_OK, rc);
        if (box.size > BOX_HEADER && strcmp(box.type, "free") != 0)
            printf("%s at %zu\n", box.type, offset);
        else
            padding += box.size;
        offset += box.size;
    }
    printf("%zu bytes of padding\n", padding);
    return BOX_OK;
}
