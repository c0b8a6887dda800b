#include <stdio.h>
#include <string.h>

/* Prints each word with a # before it, and nothing between them. */
static void print_tags(char *words)
{
    char tags[16] = "";
    size_t used = 0;

    for (char *word = strtok(words, " \n"); word; word = strtok(NULL, " \n"))
        used += sprintf(tags + used, "#%s", word);
    puts(tags);
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    while (fgets(line, sizeof line, file))
        print_tags(line);
    fclose(file);
    return 0;
}
