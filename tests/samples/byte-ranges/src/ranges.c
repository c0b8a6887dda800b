#include <assert.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BODY_SIZE 1000

typedef struct {
    bool wanted[BODY_SIZE];
    int parts;
} selection;

static void select_span(selection *sel, long first, long last)
{
    assert(first <= last);
    memset(sel->wanted + first, true, (size_t)(last - first + 1));
    sel->parts++;
}

static bool parse_range(selection *sel, char **text)
{
    long first = strtol(*text, text, 10);
    if (first < 0 || first >= BODY_SIZE || **text != '-')
        return false;
    ++*text;
    long last = BODY_SIZE - 1;
    if (**text >= '0' && **text <= '9')
        last = strtol(*text, text, 10);
    if (last >= BODY_SIZE)
        last = BODY_SIZE - 1;
    select_span(sel, first, last);
    return true;
}

static bool parse_header(selection *sel, char *text)
{
    if (strncmp(text, "bytes=", 6) != 0)
        return false;
    text += 6;
    do {
        if (!parse_range(sel, &text))
            return false;
    } while (*text++ == ',');
    return true;
}

int main(void)
{
    static selection sel;
    char line[200];
    int bytes = 0;

    if (!fgets(line, sizeof line, stdin) || !parse_header(&sel, line)) {
        puts("416 range not satisfiable");
        return 1;
    }
    for (int i = 0; i < BODY_SIZE; i++)
        bytes += sel.wanted[i];
    printf("206 %d bytes in %d parts\n", bytes, sel.parts);
    return 0;
}
