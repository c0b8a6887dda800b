/* Three bugs for a fuzzer to find. The first fires in two places. */
#include <stdlib.h>

static const int prices[4] = {3, 5, 8, 13};

static int price(const int *list, int dish) { return list[dish]; }
static int tip(const int *list, int dish) { return list[dish] / 10; }

static int order(int dish, int generous)
{
    if (dish < 0)
        return -1;
    int *list = malloc(sizeof prices);
    for (int i = 0; i < 4; i++)
        list[i] = prices[i];
    int cost = generous ? tip(list, dish) : price(list, dish);
    free(list);
    return cost;
}

static int split(int guests)
{
    if (guests > 6)
        return -1;
    return 120 / guests;
}

static int seat(int table)
{
    const int *chairs = table < 6 ? prices : NULL;
    if (table == 3)
        return -1;
    return *chairs;
}

int serve(int what, int number)
{
    if (what < 2)
        return order(number % 6, what);
    return what == 2 ? split(number) : seat(number);
}
