#include "base32.h"

#include <stdlib.h>
#include <string.h>

static int digit_value(uint8_t c) {
    if (c >= 'A' && c <= 'Z') return c - 'A';
    if (c >= '2' && c <= '7') return c - '2' + 26;
    return -1;
}

/* Counts the bytes that the text stands for, up to the first character that is no digit. */
static int measure(const uint8_t *text, size_t len, size_t *bytes) {
    size_t digits = 0;
    while (digits < len && digit_value(text[digits]) >= 0) digits++;
    *bytes = digits * 5 / 8;
    for (size_t i = digits; i < len; i++) {
        if (text[i] != '=') return B32_BAD_DIGIT;
    }
    return B32_OK;
}

static void unpack(const uint8_t *text, size_t len, uint8_t *out) {
    unsigned window = 0, bits = 0;
    for (size_t i = 0; i < len && text[i] != '='; i++) {
        window = window << 5 | (digit_value(text[i]) & 31);
        bits += 5;
        if (bits >= 8) {
            bits -= 8;
            *out++ = (uint8_t)(window >> bits);
        }
    }
}

int b32_decode(const uint8_t *text, size_t len, b32_blob *blob) {
    if (len % 8 != 0) return B32_BAD_LENGTH;
    measure(text, len, &blob->size);
    blob->bytes = malloc(blob->size + 1);
    if (blob->bytes == NULL) return B32_NO_MEMORY;
    unpack(text, len, blob->bytes);
    blob->bytes[blob->size] = 0;
    return B32_OK;
}
