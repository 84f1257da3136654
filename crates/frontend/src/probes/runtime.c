/* Collects the events of Casewright's probes, each once between flushes.
 *
 * The code under test may define or stub any function of the C library, so this allocates
 * nothing and writes by system call. */

#include <fcntl.h>
#include <sys/syscall.h>

extern long syscall(long, ...);
extern char **environ;

enum { SLOTS = 1 << 15 };

/* The hashes of the events that have been written. A slot is empty unless it is of this round. */
static struct { unsigned long long hash; unsigned long round; } seen[SLOTS];
static unsigned long round_now = 1, seen_count;

static char pending[1 << 14];
static unsigned long pending_length;

static const char *output_path(void)
{
    static const char prefix[] = "CASEWRIGHT_PROBES=";
    char **entry;
    for (entry = environ; entry && *entry; entry++) {
        unsigned at = 0;
        while (prefix[at] && (*entry)[at] == prefix[at])
            at++;
        if (!prefix[at])
            return *entry + at;
    }
    return 0;
}

static void write_pending(void)
{
    const char *path = output_path();
    long file = path ? syscall(SYS_openat, -100L /* AT_FDCWD */, path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    if (file >= 0) {
        syscall(SYS_write, file, pending, pending_length);
        syscall(SYS_close, file);
    }
    pending_length = 0;
}

static void put(int character)
{
    if (pending_length == sizeof pending)
        write_pending();
    pending[pending_length++] = (char)character;
}

static void put_number(unsigned long number)
{
    if (number >= 10)
        put_number(number / 10);
    put('0' + (int)(number % 10));
}

static void forget_all(void)
{
    round_now++;
    seen_count = 0;
}

static unsigned long long mix(unsigned long long hash, unsigned long value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15ull;
    return hash ^ hash >> 32;
}

static void record(unsigned long unit, int kind, unsigned long id, const unsigned char *values, int count)
{
    unsigned long long hash = mix(mix(mix(0, unit), (unsigned long)kind), id);
    unsigned long slot;
    int at;
    for (at = 0; at < count; at++)
        hash = mix(hash, values[at] + 1ul);
    for (slot = hash % SLOTS; seen[slot].round == round_now; slot = (slot + 1) % SLOTS)
        if (seen[slot].hash == hash)
            return;
    seen[slot].hash = hash;
    seen[slot].round = round_now;
    if (++seen_count == SLOTS / 2)
        forget_all();

    put(kind);
    put(' ');
    put_number(unit);
    put(' ');
    put_number(id);
    put(' ');
    for (at = 0; at < count; at++)
        put('0' + values[at]);
    put('\n');
}

void casewright_probe_hit(unsigned long unit, int kind, unsigned long id)
{
    record(unit, kind, id, 0, 0);
}

/* A condition's slot holds 0 if it was skipped, 1 if it was false and 2 if it was true. */
int casewright_probe_branch(unsigned long unit, unsigned long id, unsigned char *slot, int value)
{
    record(unit, value ? 't' : 'f', id, 0, 0);
    if (slot)
        *slot = (unsigned char)(1 + value);
    return value;
}

void casewright_probe_begin(unsigned char *values, int count)
{
    volatile unsigned char *slot = values; /* so that this does not become a call of memset */
    while (count--)
        *slot++ = 0;
}

void casewright_probe_vector(unsigned long unit, unsigned long id, const unsigned char *values, int count)
{
    record(unit, 'v', id, values, count);
}

void casewright_probe_flush(int tag)
{
    put('=');
    put(' ');
    if (tag < 0)
        put('-');
    put_number(tag < 0 ? 0ul - (unsigned long)tag : (unsigned long)tag);
    put('\n');
    write_pending();
    forget_all();
}
