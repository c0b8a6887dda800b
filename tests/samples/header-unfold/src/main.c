#include <stdio.h>
#include <stdlib.h>

#include "unfold.h"

int main(int argc, char **argv)
{
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file || fseek(file, 0, SEEK_END) != 0)
    return 2;
  size_t size = (size_t)ftell(file);
  char *data = calloc(size + 1, 1);
  rewind(file);
  size = fread(data, 1, size, file);
  fclose(file);

  struct buffer buf = {NULL, 0, 0};
  unfold(&buf, data);
  int status = printf("%.*s\n", (int)buf.used, buf.text ? buf.text : "") < 0;
  free(buf.text);
  free(data);
  return status;
}
