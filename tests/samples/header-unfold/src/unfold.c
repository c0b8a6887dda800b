#include <config.h>

#include <stdlib.h>
#include <string.h>

#include "unfold.h"

static void
buffer_reserve (struct buffer *buf, size_t more)
{
  if (buf->used + more <= buf->allocated)
    return;
  while (buf->allocated < buf->used + more)
    buf->allocated = buf->allocated ? 2 * buf->allocated : 32;
  buf->text = realloc (buf->text, buf->allocated);
  if (!buf->text)
    abort ();
}

static void
put_bytes (struct buffer *buf, const char *bytes, size_t count)
{
  memcpy (buf->text + buf->used, bytes, count);
  buf->used += count;
}

static void
add_field (struct buffer *buf, const char *line, size_t length)
{
  buffer_reserve (buf, length + 1);
  if (buf->used)
    put_bytes (buf, "\n", 1);
  put_bytes (buf, line, length);
}

static void
add_continuation (struct buffer *buf, const char *line, size_t length)
{
  size_t blanks = strspn (line, " \t");

  buffer_reserve (buf, length - blanks);
  put_bytes (buf, "; ", 2);
  put_bytes (buf, line + blanks, length - blanks);
}

/* Join each indented line of TEXT to the one before, up to an empty line.  */
void
unfold (struct buffer *buf, const char *text)
{
  size_t length;

  while ((length = strcspn (text, "\n")) > 0)
    {
      if (buf->used && (*text == ' ' || *text == '\t'))
        add_continuation (buf, text, length);
      else
        add_field (buf, text, length);
      text += length + (text[length] == '\n');
    }
}
