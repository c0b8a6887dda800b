#include <stddef.h>
#include <stdint.h>

typedef enum { kClipOk, kClipNotAClip, kClipCorrupt } ClipResult;

typedef struct {
  int64_t total_millis;
  int64_t longest_millis;
} ClipInfo;

ClipResult ClipMeasure(const uint8_t* data, size_t size, ClipInfo* info);
