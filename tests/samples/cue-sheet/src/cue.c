#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct track {
    int number;
    int seconds;
    int pregap;
    struct track *next;
};

static struct track *track_new(int number, struct track *next)
{
    struct track *track = malloc(sizeof *track);

    if (track == NULL)
        return NULL;
    track->number = number;
    track->seconds = 0;
    track->next = next;
    return track;
}

static struct track *read_sheet(FILE *in)
{
    struct track *tracks = NULL, *track;
    char word[16];
    int value;

    while (fscanf(in, "%15s %6d", word, &value) == 2) {
        if (strcmp(word, "TRACK") == 0 && (track = track_new(value, tracks)) != NULL)
            tracks = track;
        else if (tracks != NULL && strcmp(word, "LENGTH") == 0)
            tracks->seconds = value;
        else if (tracks != NULL && strcmp(word, "PREGAP") == 0)
            tracks->pregap = value;
    }
    return tracks;
}

static void print_track(const struct track *track)
{
    printf("track %d: %d s", track->number, track->seconds);
    if (track->pregap > 0)
        printf(" after %d s of silence", track->pregap);
    putchar('\n');
}

int main(int argc, char **argv)
{
    FILE *in = argc == 2 ? fopen(argv[1], "r") : NULL;
    struct track *track, *next;

    if (in == NULL)
        return 2;
    for (track = read_sheet(in); track != NULL; track = next) {
        next = track->next;
        print_track(track);
        free(track);
    }
    return fclose(in);
}
