#include <stddef.h>

enum { OPTION_NAME = 1, OPTION_PORTS = 2 };

struct option {
    int type;
    char *name;
    unsigned highest_port;
    struct option *next;
};

int options_parse(const unsigned char *packet, size_t size, struct option **out);
void options_free(struct option *option);
