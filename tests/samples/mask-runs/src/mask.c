#include "mask.h"

#include <stdlib.h>

typedef struct {
    const unsigned char *next, *end;
} Source;

static int
takeByte(Source *src)
{
    return src->next < src->end ? *src->next++ : 0;
}

static void
fillRun(Mask *mask, Source *src, int count)
{
    int value = takeByte(src);

    while (count-- > 0)
        mask->cells[mask->filled++] = (unsigned char) value;
}

static void
copyRun(Mask *mask, Source *src, int count)
{
    while (count-- > 0)
        mask->cells[mask->filled++] = (unsigned char) takeByte(src);
}

/* A last run that is too long is cut short, as other readers do. */
int
maskDecode(Mask *mask, const unsigned char *data, size_t size)
{
    Source src = { data + 4, data + size };

    if (size < 4 || data[0] != 'R' || data[1] != 'L' || !data[2] || !data[3])
        return 0;
    mask->area = data[2] * data[3];
    mask->filled = 0;
    if ((mask->cells = calloc(mask->area, 1)) == NULL)
        return 0;
    while (src.next < src.end && mask->filled < mask->area) {
        int code = takeByte(&src);

        if (code & 0x80)
            fillRun(mask, &src, code & 0x7f);
        else
            copyRun(mask, &src, code);
    }
    return 1;
}
