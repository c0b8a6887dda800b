#include <stdio.h>

int copy_tag(const char *text, char *out);

int main(void)
{
    char line[64] = "", tag[64];
    if (scanf("%63s", line) == 1)
        puts(copy_tag(line, tag) ? "too long" : tag);
    return 0;
}
