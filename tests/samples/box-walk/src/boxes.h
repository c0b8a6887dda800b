#include <stddef.h>

enum { BOX_OK, BOX_TRUNCATED, BOX_BAD_SIZE };

int boxes_list(const unsigned char *data, size_t size);
