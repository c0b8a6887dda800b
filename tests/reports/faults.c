/* One fault for each argument, to get real reports from. */
#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int table[4];
volatile int zero, sink;

static char *make(void) { return malloc(6); }
static void drop(char *block) { free(block); }
static int recurse(int depth) { return recurse(depth + 1) + zero; }

static void fault(const char *name)
{
    char local[8] = "";
    char *block = make();

#define WHEN(text) if (strcmp(name, text) == 0)
    WHEN("heap") block[zero + 7] = 1;
    WHEN("under") sink = block[zero - 2];
    WHEN("stack") memset(local, 0, (size_t)zero + 9);
    WHEN("global") sink = *(table + zero + 4 * (name != NULL));
    WHEN("freed") { drop(block); sink = block[1]; }
    WHEN("twice") drop(block);
    WHEN("bad-free") drop(local + zero);
    WHEN("null") sink = ((int *)(size_t)zero)[3];
    WHEN("wild") sink = *(int *)(0x123456780000 + (size_t)zero);
    WHEN("divide") sink = 7 / zero;
    WHEN("huge") block = malloc((size_t)1 << (42 + zero));
    WHEN("recurse") sink = recurse(0);
    WHEN("assert") assert(zero > 0);
    WHEN("shift") sink = 1 << (zero + 40);
    WHEN("overflow") sink = INT_MAX + (zero + 1);
    WHEN("index") sink = table[zero + 4];
    WHEN("both") { sink = 1 << (zero + 40); drop(block); }
    WHEN("uninitialised") if (block[zero]) sink = 1;
    WHEN("leak") { for (int i = 0; i < 3; i++) block = make(); }
    drop(block);
}

int main(int argc, char **argv)
{
    fault(argv[argc - 1]);
    return 0;
}
