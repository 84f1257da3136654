#ifndef RING_H
#define RING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RING_MOST 64
#define RING_MIN(a, b) ((a) < (b) ? (a) : (b))

typedef struct ring ring;

ring *ring_new(size_t capacity);
void ring_free(ring *r);
int ring_put(ring *r, uint8_t byte);
int ring_get(ring *r, uint8_t *byte);
size_t ring_count(const ring *r);

typedef struct {
  long sum;
  int samples[4];
  unsigned taken;
} average;

void average_init(average *a);
void average_add(average *a, int sample);
int average_value(const average *a);

uint16_t checksum(const void *data, size_t size);
int parse_hex(const char *text, const char **end);
int fold(const int *values, size_t count, int (*combine)(int, int));

#ifdef __cplusplus
}
#endif
#endif
