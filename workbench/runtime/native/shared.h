/* The memory that the runner shares with the program under test. workbench/runtime/wire.py mirrors what crosses the pipe. */
#include <stdint.h>

enum { WANT_LEAKS = 1, WANT_COMPARISONS = 2, WANT_PROBES = 4, WHOLE_LINE = 8 };
enum { CHOICES = 16, SWITCHES = 1 << 14 };
enum { EDGE_SLOTS = 1 << 17, EDGES = EDGE_SLOTS / 2, MODULES = 16, OFFSET_BITS = 28 };
enum { COMPARISONS = 2048, OPERAND = 31 };
/* A loop keeps its first hits and, in a ring, its last. */
enum { SITES = 512, VALUES = 24, FIRST_HITS = 4, KEPT_HITS = 16 };
enum { SHORT_MS = 1000, WALL_FACTOR = 5 };
enum { ORDERS_FD = 198, REPLIES_FD = 199 };
#define UNREADABLE INT64_MIN

struct request {
    uint32_t flags, milliseconds, input_size, forced_probe;
    int64_t forced_value;
    uint16_t choices[CHOICES];
};

struct comparison {
    struct { uint8_t size, bytes[OPERAND]; } left, right;
};

struct shared {
    struct request request;
    int32_t pid;
    uint32_t edge_count, comparison_count, clock, arguments_size, timed_out;
    char modules[MODULES][512], arguments[4096];
    struct { uint32_t hits, width, clock, closed; } sites[SITES];
    uint32_t order[EDGES];
    struct { uint32_t id, count; } edges[EDGE_SLOTS];
    struct comparison comparisons[COMPARISONS];
    int64_t values[SITES][KEPT_HITS][VALUES];
};

static inline uint32_t hit_slot(uint32_t hit)
{
    return hit < FIRST_HITS ? hit : FIRST_HITS + (hit - FIRST_HITS) % (KEPT_HITS - FIRST_HITS);
}
