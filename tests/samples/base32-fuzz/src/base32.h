#include <stddef.h>
#include <stdint.h>

enum { B32_OK, B32_BAD_LENGTH, B32_BAD_DIGIT, B32_NO_MEMORY };

typedef struct {
    uint8_t *bytes;
    size_t size;
} b32_blob;

int b32_decode(const uint8_t *text, size_t len, b32_blob *blob);
