/* Memory that real code lays out in ways that the declarations do not show. */
#include <stdint.h>
#include <string.h>

struct leaf { int weight; };
typedef union {
    struct { _Bool is_inline : 1; uint8_t small; } packed;
    const struct leaf *pointer;
} tagged;

int weight(tagged value)
{
    if (value.packed.is_inline)
        return value.packed.small;
    return value.pointer->weight > 70 ? 2 : 1;
}

void device_read(void *into, unsigned size);

/* The stub writes twice into one initialised buffer, which is only ever copied from. */
int changed(void)
{
    uint8_t cache[8];
    uint32_t first, second;
    memset(cache, 0xFF, sizeof cache);
    device_read(cache, sizeof cache);
    memcpy(&first, cache, sizeof first);
    device_read(cache, sizeof cache);
    memcpy(&second, cache, sizeof second);
    return first == 0x11223344 && second == 0x55667788 ? 1 : 0;
}

struct header { uint64_t stamp; char kind; char text[4]; };
void show(const char *text);

int header_at(const char *bytes, unsigned char offset)
{
    const struct header *header = (const struct header *)(bytes + offset);
    if (offset == 0)
        return 0;
    if (offset > 100)
        show(header->text);
    return header->kind == 'h' ? 1 : 2;
}

int first_reading(void), second_reading(void);
struct pair { int first, second; };

int readings(void)
{
    struct pair pair = {.second = second_reading(), .first = first_reading()};
    return pair.first > pair.second ? 1 : 0;
}
