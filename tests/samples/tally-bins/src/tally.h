#include <stddef.h>

#define TALLY_INVALID (-1)
#define TALLY_NOMEM (-2)

/* Returns the number of bins, or an error. */
int tally_report(const unsigned char *data, size_t size);
