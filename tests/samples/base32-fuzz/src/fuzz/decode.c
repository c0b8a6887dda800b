#include <stdio.h>
#include <stdlib.h>

#include "../base32.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    b32_blob blob;
    if (b32_decode(data, size, &blob) == B32_OK) {
        printf("%zu bytes: %s\n", blob.size, blob.bytes);
        free(blob.bytes);
    }
    return 0;
}
