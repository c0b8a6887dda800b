/* Print each runner's mean lap. A line of the file holds a name, then lap times in seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LAP_SECONDS 86400

static long mean(long total, int count)
{
    return (total + count / 2) / count;
}

static int report_runner(char *line)
{
    const char *name = strtok(line, " \n");
    const char *word;
    long total = 0;
    int laps = 0;

    if (name == NULL)
        return 0;
    while ((word = strtok(NULL, " \n")) != NULL) {
        long seconds = strtol(word, NULL, 10);

        if (seconds <= 0 || seconds > MAX_LAP_SECONDS)
            return -1;
        total += seconds;
        laps++;
    }
    printf("%s: %ld s over %d\n", name, mean(total, laps), laps);
    return 0;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    char line[256];
    int status = 0;

    if (file == NULL) {
        fprintf(stderr, "usage: laps FILE\n");
        return 2;
    }
    while (status == 0 && fgets(line, sizeof line, file) != NULL)
        status = report_runner(line);
    fclose(file);
    if (status != 0)
        puts("malformed line");
    return status != 0;
}
