#include "calc.h"

#include <ctype.h>

static unsigned parse_sum(calc_t *c);

static unsigned fail(calc_t *c, const char *message)
{
    if (!c->error)
        c->error = message;
    return 0;
}

static int accept(calc_t *c, char wanted)
{
    while (isspace((unsigned char)*c->next))
        c->next++;
    if (c->error || *c->next != wanted)
        return 0;
    c->next++;
    return 1;
}

static unsigned parse_atom(calc_t *c)
{
    unsigned value = 0;

    if (accept(c, '(')) {
        value = parse_sum(c);
        return accept(c, ')') ? value : fail(c, "missing )");
    }
    if (!isdigit((unsigned char)*c->next))
        return fail(c, "expected a number");
    while (isdigit((unsigned char)*c->next))
        value = value * 10 + (unsigned)(*c->next++ - '0');
    return value;
}

static unsigned parse_product(calc_t *c)
{
    unsigned value = parse_atom(c);

    while (accept(c, '*'))
        value *= parse_atom(c);
    return value;
}

static unsigned parse_sum(calc_t *c)
{
    unsigned terms[256], total = 0;
    int count = 0;

    do
        terms[count++] = parse_product(c);
    while (count < 256 && accept(c, '+'));
    while (count > 0)
        total += terms[--count];
    return total;
}

unsigned calc_eval(calc_t *c)
{
    unsigned value = parse_sum(c);

    return accept(c, '=') ? value : fail(c, "expected =");
}
