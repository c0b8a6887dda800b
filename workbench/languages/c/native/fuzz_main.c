/* What $LIB_FUZZING_ENGINE links in: runs a libFuzzer harness on each file named, or on standard input. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *argc, char ***argv) __attribute__((weak));

static void run(FILE *file)
{
    char *all = NULL;
    size_t size = 0;
    for (size_t got = 1; got; size += got) {
        all = realloc(all, 2 * size + 4096);
        got = fread(all + size, 1, size + 4096, file);
    }
    /* Exactly sized, so that the sanitizer sees a read one byte past the end. */
    uint8_t *data = memcpy(malloc(size), all, size);
    free(all);
    fclose(file);
    printf("harness returned %d\n", LLVMFuzzerTestOneInput(data, size));
    free(data);
}

int main(int argc, char **argv)
{
    int files = 0;
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        FILE *file = argv[i][0] == '-' ? NULL : fopen(argv[i], "rb");
        if (file) {
            run(file);
            files++;
        }
    }
    if (!files)
        run(stdin);
    return 0;
}
