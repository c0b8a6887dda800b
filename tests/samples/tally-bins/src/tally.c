#include "tally.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file: "TLY\0", the number of bins, votes per mark in the chart, then one byte for each vote. */
#define VOTES_START 6

static int count_votes(int *bins, int nbins, const unsigned char *votes, size_t nvotes)
{
    size_t i;

    if (nvotes == 0)
        return TALLY_INVALID;
    for (i = 0; i < nvotes; i++) {
        int choice = votes[i];
        if (choice == 0xff)
            continue; /* abstained */
        bins[choice]++;
    }
    return nbins;
}

static void draw_chart(const int *bins, int nbins, int scale)
{
    int bin, mark;

    for (bin = 0; bin < nbins; bin++) {
        printf("%3d ", bin);
        for (mark = bins[bin] / scale; mark > 0; mark--)
            putchar('#');
        putchar('\n');
    }
}

int tally_report(const unsigned char *data, size_t size)
{
    int *bins, nbins, scale, result;

    if (size < VOTES_START || memcmp(data, "TLY", 4) != 0)
        return TALLY_INVALID;
    nbins = data[4];
    scale = data[5];
    if (nbins == 0)
        return TALLY_INVALID;
    if (!(bins = calloc(nbins, sizeof(int))))
        return TALLY_NOMEM;
    result = count_votes(bins, nbins, data + VOTES_START, size - VOTES_START);
    draw_chart(bins, nbins, scale); /* of the votes so far, even if one was invalid */
    free(bins);
    return result;
}
