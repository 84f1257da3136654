/* The probes' runtime for a build that is not ours. Each probed file holds a weak copy, so the
 * link line stays as it is. It is C89 and C++ at once, and says `static` nowhere, as tests that
 * include a source may define that away.
 *
 * An event is appended to CASEWRIGHT_LOG when first seen, in one system call. So a crash loses
 * nothing, and threads and processes need no lock. */

#ifndef CASEWRIGHT_RUNTIME
#define CASEWRIGHT_RUNTIME

#include <sys/syscall.h>

#ifdef __cplusplus
#define __auto_type auto
#define _Bool bool
#define CASEWRIGHT_NULL __null
extern "C" {
#else
#define CASEWRIGHT_NULL ((void *)0)
#endif

#define CASEWRIGHT_SHARED __attribute__((weak, visibility("hidden")))
#define CASEWRIGHT_SLOTS (1ul << 20)

/* Under names of our own, so that no header is needed and none can disagree. */
extern long casewright_syscall(long, ...) __asm__("syscall");
extern int *casewright_errno(void) __asm__("__errno_location");
extern char *casewright_program __asm__("program_invocation_short_name");

/* The hashes of the events that have been written. */
CASEWRIGHT_SHARED __UINT64_TYPE__ casewright_seen[CASEWRIGHT_SLOTS];

CASEWRIGHT_SHARED char *casewright_number(char *end, unsigned long number)
{
    if (number >= 10)
        end = casewright_number(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

/* Appends "KIND UNIT ID VALUES\tPROGRAM\n". */
CASEWRIGHT_SHARED int casewright_write(unsigned long unit, int kind, unsigned long id, const unsigned char *values, int count)
{
    char *line = (char *)__builtin_alloca((unsigned)count + 160), *end = line;
    int at, written = 0, saved = *casewright_errno();
    long file;
    *end++ = (char)kind;
    *end++ = ' ';
    end = casewright_number(end, unit);
    *end++ = ' ';
    end = casewright_number(end, id);
    *end++ = ' ';
    for (at = 0; at < count; at++)
        *end++ = (char)('0' + values[at]);
    *end++ = '\t';
    for (at = 0; at < 100 && (unsigned char)casewright_program[at] >= ' '; at++)
        *end++ = casewright_program[at];
    *end++ = '\n';
    file = casewright_syscall(SYS_openat, -100L /* AT_FDCWD */, CASEWRIGHT_LOG, 02001L /* O_WRONLY | O_APPEND */);
    if (file >= 0) {
        written = casewright_syscall(SYS_write, file, line, end - line) > 0;
        casewright_syscall(SYS_close, file);
    }
    *casewright_errno() = saved;
    return written;
}

CASEWRIGHT_SHARED void casewright_record(unsigned long unit, int kind, unsigned long id, const unsigned char *values, int count)
{
    const __UINT64_TYPE__ odd = (__UINT64_TYPE__)0x9e3779b9ul << 32 | 0x7f4a7c15ul;
    __UINT64_TYPE__ hash = (((__UINT64_TYPE__)unit << 32 | id) * odd ^ (unsigned)kind) * odd, found;
    unsigned long slot;
    int at;
    for (at = 0; at < count; at++)
        hash = (hash ^ hash >> 32 ^ (values[at] + 1u)) * odd;
    slot = (unsigned long)(hash >> 44);
    for (at = 0; at < 64; at++) {
        slot = (slot + 1) % CASEWRIGHT_SLOTS;
        found = __atomic_load_n(&casewright_seen[slot], __ATOMIC_RELAXED);
        if (!found)
            break;
        if (found == hash)
            return;
    }
    /* A race can only make an event be written twice. */
    if (casewright_write(unit, kind, id, values, count))
        __atomic_store_n(&casewright_seen[slot], hash, __ATOMIC_RELAXED);
}

CASEWRIGHT_SHARED void casewright_probe_hit(unsigned long unit, int kind, unsigned long id)
{
    casewright_record(unit, kind, id, 0, 0);
}

CASEWRIGHT_SHARED int casewright_probe_branch(unsigned long unit, unsigned long id, unsigned char *slot, int value)
{
    casewright_record(unit, value ? 't' : 'f', id, 0, 0);
    if (slot)
        *slot = (unsigned char)(1 + value);
    return value;
}

CASEWRIGHT_SHARED void casewright_probe_begin(unsigned char *values, int count)
{
    volatile unsigned char *slot = values; /* so that this does not become a call of memset */
    while (count--)
        *slot++ = 0;
}

CASEWRIGHT_SHARED void casewright_probe_vector(unsigned long unit, unsigned long id, const unsigned char *values, int count)
{
    casewright_record(unit, 'v', id, values, count);
}

#ifdef __cplusplus
}
#endif
#endif
