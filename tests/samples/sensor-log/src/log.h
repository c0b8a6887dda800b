#include <stddef.h>
#include <stdint.h>

enum log_err { LOG_OK, LOG_EFORMAT, LOG_ECRC };

struct log_state {
    unsigned sensor, fraction_bits;
};

enum log_err log_read(struct log_state *st, const uint8_t *data, size_t size);
