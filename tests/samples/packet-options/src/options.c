#include "options.h"

#include <stdlib.h>
#include <string.h>

struct cursor {
    unsigned char *data;
    size_t size;
    size_t pos;
};

static int read_name(struct option *option, const struct cursor *in, size_t len)
{
    option->name = calloc(len + 1, 1);
    if (!option->name)
        return -1;
    for (size_t i = 0; i < len; i++)
        option->name[i] = (char)in->data[in->pos + i];
    return 0;
}

static int read_ports(struct option *option, const struct cursor *in, size_t len)
{
    if (len % 2 != 0)
        return -1;
    for (size_t i = 0; i < len; i += 2) {
        unsigned port = in->data[in->pos + i] << 8 | in->data[in->pos + i + 1];
        if (port > option->highest_port)
            option->highest_port = port;
    }
    return 0;
}

void options_free(struct option *option)
{
    while (option) {
        struct option *next = option->next;
        free(option->name);
        free(option);
        option = next;
    }
}

int options_parse(const unsigned char *packet, size_t size, struct option **out)
{
    struct option *head = NULL, **tail = &head;
    struct cursor in = {NULL, size, 2};

    if (size < 2 || memcmp(packet, "OP", 2) != 0)
        return -1;
    in.data = malloc(size);
    if (!in.data)
        return -1;
    memcpy(in.data, packet, size);

    while (in.pos + 2 <= in.size) {
        int type = in.data[in.pos++];
        size_t len = in.data[in.pos++];
        struct option *option = calloc(1, sizeof *option);
        if (!option)
            goto fail;
        *tail = option;
        tail = &option->next;
        option->type = type;
        if (type == OPTION_NAME && read_name(option, &in, len) != 0)
            goto fail;
        if (type == OPTION_PORTS && read_ports(option, &in, len) != 0)
            goto fail;
        in.pos += len;
    }
    free(in.data);
    *out = head;
    return 0;

fail:
    options_free(head);
    free(in.data);
    return -1;
}
