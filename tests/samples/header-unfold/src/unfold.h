#include <stddef.h>

struct buffer
{
  char *text;
  size_t used, allocated;
};

void unfold (struct buffer *buf, const char *text);
