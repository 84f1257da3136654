/* Each check folds all that it computes into `sum`. */
#define CHECK(name) \
    static void name(void); \
    unsigned long long check_##name(void) { sum = 0; name(); return sum; } \
    static void name(void)

static unsigned long long sum;

static inline void mix(unsigned long long value) { sum = sum * 1000003 + value + 1; }

static inline void mix_text(const char *text)
{
    while (text && *text)
        mix(*text++);
    mix(!text);
}

static inline void mix_real(double value)
{
    union { double value; unsigned long long bits; } parts = { value };
    mix(value != value ? 1 : parts.bits);
}
