#include <stdio.h>
#include <string.h>

struct unit {
    const char *symbol;
    char dimension;
    double factor;
};

static const struct unit units[] = {
    {"m", 'L', 1},  {"km", 'L', 1000},  {"ft", 'L', 0.3048},
    {"kg", 'M', 1}, {"g", 'M', 0.001},  {"lb", 'M', 0.4536},
    {"s", 'T', 1},  {"min", 'T', 60},   {"h", 'T', 3600},
};

static const struct unit *find_unit(const char *symbol)
{
    for (size_t i = 0; i < sizeof units / sizeof units[0]; i++)
        if (strcmp(units[i].symbol, symbol) == 0)
            return &units[i];
    return NULL;
}

static int compatible(const struct unit *a, const struct unit *b)
{
    return a->dimension == b->dimension;
}

static void convert(const char *line)
{
    char from_symbol[16], to_symbol[16];
    double amount;

    if (sscanf(line, "%lf %15s in %15s", &amount, from_symbol, to_symbol) != 3) {
        puts("cannot read that");
        return;
    }
    const struct unit *from = find_unit(from_symbol);
    const struct unit *to = find_unit(to_symbol);
    if (!from) {
        puts("unknown unit");
        return;
    }
    if (!compatible(from, to)) {
        puts("different dimensions");
        return;
    }
    printf("%g %s\n", amount * from->factor / to->factor, to->symbol);
}

int main(int argc, char **argv)
{
    char line[100];
    FILE *in = argc > 1 ? fopen(argv[1], "r") : stdin;

    while (in && fgets(line, sizeof line, in))
        if (line[0] != '#')
            convert(line);
    return !in || fclose(in);
}
