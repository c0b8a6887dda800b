#include <stddef.h>

typedef struct {
    unsigned char *cells;
    int area, filled;
} Mask;

int maskDecode(Mask *mask, const unsigned char *data, size_t size);
