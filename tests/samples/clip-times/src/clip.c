#include "clip.h"

#include <string.h>

#define HEADER_SIZE 8

static uint32_t ReadLE(const uint8_t* p, int bytes) {
  uint32_t value = 0;
  while (bytes-- > 0) {
    value = value << 8 | p[bytes];
  }
  return value;
}

static int64_t FramesToMillis(int32_t frames, int32_t rate) {
  int32_t scaled = frames * 1000;
  return scaled / rate;
}

ClipResult ClipMeasure(const uint8_t* data, size_t size, ClipInfo* info) {
  if (size < HEADER_SIZE || memcmp(data, "CLIP", 4) != 0) {
    return kClipNotAClip;
  }
  const int32_t rate = (int32_t)ReadLE(data + 4, 2);
  const size_t scenes = ReadLE(data + 6, 2);
  if (rate == 0 || scenes > (size - HEADER_SIZE) / 4) {
    return kClipCorrupt;
  }
  for (size_t i = 0; i < scenes; ++i) {
    const int32_t frames = (int32_t)ReadLE(data + HEADER_SIZE + 4 * i, 4);
    if (frames < 0) {
      return kClipCorrupt;
    }
    const int64_t millis = FramesToMillis(frames, rate);
    info->total_millis += millis;
    if (millis > info->longest_millis) {
      info->longest_millis = millis;
    }
  }
  return kClipOk;
}
