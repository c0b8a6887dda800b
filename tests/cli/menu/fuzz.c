#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

int serve(int what, int number);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 2)
        printf("%d\n", serve(data[0] % 4, data[1] % 8));
    return 0;
}
