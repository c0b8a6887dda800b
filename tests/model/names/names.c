#include <stdio.h>
#include <string.h>

static int greet(const char *name)
{
    char kept[8];
    size_t length = strlen(name);
    memcpy(kept, name, length + 1);
    if (strcmp(kept, "zq#7!x") == 0)
        puts("an old friend");
    return printf("hello %s\n", kept);
}

int main(void)
{
    char line[64] = "";
    if (scanf("%63s", line) == 1 && greet(line) < 0) {
        puts("too long");
        return 1;
    }
    return 0;
}
