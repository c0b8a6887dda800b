#include <stddef.h>

/* The field as CSV spells it. The caller frees it. */
char *csv_quote(const char *field, size_t len);
