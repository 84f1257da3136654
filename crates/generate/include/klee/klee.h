/* KLEE's way to mark inputs, for programs that are built without KLEE. */
#ifndef CASEWRIGHT_KLEE_H
#define CASEWRIGHT_KLEE_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

void klee_make_symbolic(void *input, size_t size, const char *name);
int klee_int(const char *name);
/* From `begin` up to, but not including, `end`. */
int klee_range(int begin, int end, const char *name);
void klee_assume(uintptr_t condition);
void klee_silent_exit(int status) __attribute__((noreturn));
void klee_abort(void) __attribute__((noreturn));

#define klee_assert(condition) assert(condition)

#endif
