#include <stdio.h>
#include <stdlib.h>

struct board {
    int *scores;
    size_t count, capacity;
    int *best;
};

static void make_room(struct board *board)
{
    if (board->count < board->capacity)
        return;
    board->capacity = board->capacity ? 2 * board->capacity : 4;
    board->scores = realloc(board->scores, board->capacity * sizeof(int));
    if (!board->scores)
        exit(3);
}

static void add(struct board *board, int score)
{
    make_room(board);
    int *slot = &board->scores[board->count++];
    *slot = score;
    if (!board->best || score > *board->best)
        board->best = slot;
}

int main(int argc, char **argv)
{
    char line[256];
    FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    struct board board = {0};
    while (fgets(line, sizeof line, file)) {
        add(&board, atoi(line));
        printf("best: %d\n", *board.best);
    }
    printf("room for %zu\n", board.capacity);
    free(board.scores);
    fclose(file);
    return 0;
}
