#include "log.h"

#include <stdio.h>
#include <string.h>

#define FRAME_OVERHEAD 7 /* length, type and CRC */

static uint32_t be32(const uint8_t *p)
{
    return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3];
}

static uint32_t crc32_of(const uint8_t *p, size_t n)
{
    uint32_t crc = 0xffffffff;
    while (n--) {
        crc ^= *p++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

static enum log_err on_config(struct log_state *st, const uint8_t *body, size_t len)
{
    if (len != 2)
        return LOG_EFORMAT;
    st->sensor = body[0];
    st->fraction_bits = body[1];
    return LOG_OK;
}

static enum log_err on_data(struct log_state *st, const uint8_t *body, size_t len)
{
    if (len != 4)
        return LOG_EFORMAT;
    uint32_t one = UINT32_C(1) << st->fraction_bits;
    printf("sensor %u: %.4f\n", st->sensor, (double)be32(body) / one);
    return LOG_OK;
}

enum log_err log_read(struct log_state *st, const uint8_t *data, size_t size)
{
    enum log_err err = LOG_OK;
    size_t pos = 4;

    if (size < 4 || memcmp(data, "\x8aLOG", 4))
        return LOG_EFORMAT;
    while (err == LOG_OK && size - pos >= FRAME_OVERHEAD) {
        size_t len = data[pos] << 8 | data[pos + 1];
        const uint8_t *frame = data + pos + 2;
        if (len > size - pos - FRAME_OVERHEAD)
            return LOG_EFORMAT;
        if (crc32_of(frame, len + 1) != be32(frame + len + 1))
            return LOG_ECRC;
        if (frame[0] == 'C')
            err = on_config(st, frame + 1, len);
        else if (frame[0] == 'D')
            err = on_data(st, frame + 1, len);
        pos += len + FRAME_OVERHEAD;
    }
    return err;
}
