#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char title[32];
    int parent;
    int children;
} node_t;

typedef struct {
    node_t *nodes;
    int count, capacity;
} outline_t;

static int new_node(outline_t *o, const char *title)
{
    if (o->count == o->capacity) {
        int capacity = o->capacity ? o->capacity * 2 : 4;
        node_t *grown = realloc(o->nodes, capacity * sizeof(node_t));
        if (!grown) return -1;
        o->nodes = grown;
        o->capacity = capacity;
    }
    node_t *node = &o->nodes[o->count];
    snprintf(node->title, sizeof node->title, "%.31s", title);
    node->parent = node->children = 0;
    return o->count++;
}

static int add_child(outline_t *o, int parent_id, const char *title)
{
    node_t *parent = &o->nodes[parent_id];
    int id = new_node(o, title);
    if (id < 0) return -1;
    o->nodes[id].parent = parent_id;
    parent->children++;
    return id;
}

int main(int argc, char **argv)
{
    outline_t o = {0};
    char line[128];
    FILE *in = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!in) return 2;

    int last = new_node(&o, "(root)"), depth = 0;
    while (last >= 0 && fgets(line, sizeof line, in)) {
        int level = (int)strspn(line, "*");
        if (level == 0) continue;
        line[strcspn(line, "\n")] = 0;
        for (; depth >= level; depth--) last = o.nodes[last].parent;
        last = add_child(&o, last, line + level);
        depth++;
    }
    for (int i = 0; i < o.count; i++)
        printf("%s: %d below\n", o.nodes[i].title, o.nodes[i].children);
    free(o.nodes);
    fclose(in);
    return last < 0;
}
