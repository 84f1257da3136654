#include "model.h"

typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef int Order(const void *, const void *);
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

int abs(int value) { return value < 0 ? -value : value; }
long labs(long value) { return value < 0 ? -value : value; }
long long llabs(long long value) { return value < 0 ? -value : value; }
long long imaxabs(long long value) { return llabs(value); }
div_t div(int a, int b) { return (div_t){ a / b, a % b }; }
ldiv_t ldiv(long a, long b) { return (ldiv_t){ a / b, a % b }; }
lldiv_t lldiv(long long a, long long b) { return (lldiv_t){ a / b, a % b }; }

uint16_t htons(uint16_t value) { return __builtin_bswap16(value); }
uint16_t ntohs(uint16_t value) { return __builtin_bswap16(value); }
uint32_t htonl(uint32_t value) { return __builtin_bswap32(value); }
uint32_t ntohl(uint32_t value) { return __builtin_bswap32(value); }

void *bsearch(const void *key, const void *items, size_t count, size_t size, Order *order)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const char *item = (const char *)items + middle * size;
        int side = order(key, item);
        if (side < 0)
            high = middle;
        else if (side > 0)
            low = middle + 1;
        else
            return (void *)item;
    }
    return NULL;
}

/* A merge sort that halves as glibc's does, so that the same pairs are compared. */
static void sort(char *items, size_t count, size_t size, Order *order, char *spare)
{
    if (count < 2)
        return;
    size_t middle = count / 2 * size, end = count * size, left = 0, right = middle, merged = 0;
    sort(items, count / 2, size, order, spare);
    sort(items + middle, count - count / 2, size, order, spare);
    for (; left < middle; merged += size) {
        size_t *next = right == end || order(items + left, items + right) <= 0 ? &left : &right;
        memcpy(spare + merged, items + *next, size);
        *next += size;
    }
    memcpy(items, spare, merged);
}

void qsort(void *items, size_t count, size_t size, Order *order)
{
    if (count > 1)
        sort(items, count, size, order, __builtin_alloca(count * size));
}
