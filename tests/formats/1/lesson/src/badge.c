#include <stdio.h>
#include <string.h>

static int print_badge(const char *name)
{
    char label[8];
    size_t length = strlen(name);
    size_t room = sizeof label;

    if (length > room)
        return -1;
    for (size_t i = 0; i < length; i++)
        label[i] = name[i] == ' ' ? '_' : name[i];
    label[length] = '\0';
    printf("[ %s ]\n", label);
    return 0;
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (print_badge(line) < 0)
            puts("too long");
    }
    fclose(file);
    return 0;
}
