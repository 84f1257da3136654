#include "ring.h"

#include <stdlib.h>
#include <string.h>

struct ring {
  uint8_t *bytes;
  size_t capacity, head, count;
};

static size_t wrap(const ring *r, size_t index) { return index % r->capacity; }

ring *ring_new(size_t capacity) {
  if (capacity == 0) return NULL;
  ring *new = calloc(1, sizeof *new);
  new->capacity = RING_MIN(capacity, RING_MOST);
  new->bytes = malloc(new->capacity);
  return new;
}

void ring_free(ring *r) {
  free(r->bytes);
  free(r);
}

int ring_put(ring *r, uint8_t byte) {
  if (r->count == r->capacity) return -1;
  r->bytes[wrap(r, r->head + r->count)] = byte;
  r->count++;
  return 0;
}

int ring_get(ring *r, uint8_t *byte) {
  if (r->count == 0) return -1;
  *byte = r->bytes[r->head];
  r->head = wrap(r, r->head + 1);
  r->count--;
  return 0;
}

size_t ring_count(const ring *r) { return r->count; }

void average_init(average *a) { memset(a, 0, sizeof *a); }

void average_add(average *a, int sample) {
  int *slot = &a->samples[a->taken % 4];
  a->sum += (long)sample - *slot;
  *slot = sample;
  a->taken++;
}

int average_value(const average *a) { return a->taken ? (int)(a->sum / (long)RING_MIN(a->taken, 4)) : 0; }

uint16_t checksum(const void *data, size_t size) {
  const uint8_t *bytes = data;
  unsigned low = 0, high = 0;
  for (size_t i = 0; i < size; i++) {
    low = (low + bytes[i]) % 255;
    high = (high + low) % 255;
  }
  return (uint16_t)(high << 8 | low);
}

static int digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  if (c >= 'a' && c <= 'f') return c - 'a' + 10;
  return -1;
}

int parse_hex(const char *text, const char **end) {
  int value = 0;
  for (int n = 0; n < 4 && digit(*text) >= 0; n++) value = value * 16 + digit(*text++);
  if (end) *end = text;
  return value;
}

int fold(const int *values, size_t count, int (*combine)(int, int)) {
  int result = values[0];
  for (size_t i = 1; i < count; i++) result = combine(result, values[i]);
  return result;
}
