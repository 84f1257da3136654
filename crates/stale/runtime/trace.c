/* Linked into every test program. Appends to the file $CASEWRIGHT_TRACE, when main returns:
 *
 *   p                             a process starts, and numbers its modules afresh
 *   e ROOT CALLER SITE CALLEE     each distinct call; ROOT is "-" before main
 *   c DEPTH CALLEE REGISTERS...   the first calls in order, with their argument registers
 *   b FUNCTION PLACE COUNT        each basic block that ran
 */

#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "modules.h"

enum { BLOCKS = 1 << 21, EDGES = 1 << 18, SLOTS = 1 << 14, CALLS = 400, CALLS_OF_AN_EDGE = 8 };
enum { DEPTH = 512, INTEGERS = 6, FLOATS = 4 };

static struct block {
  const char *function, *place;
  uint64_t count;
  int starts_function;
} blocks[BLOCKS];
static struct edge {
  const char *root, *caller, *site, *callee;
  unsigned count, next;
} edges[EDGES];
static struct call {
  unsigned depth;
  const char *callee;
  uint64_t registers[INTEGERS + FLOATS];
} calls[CALLS];
/* Record 0 of blocks and edges stands for none. */
static unsigned block_count = 1, edge_count = 1, call_count, slots[SLOTS];
static char locked, in_main;

static _Thread_local struct frame {
  const char *function, *site, **base;
} stack[DEPTH];
static _Thread_local unsigned depth;
static _Thread_local uint64_t registers[INTEGERS + FLOATS];

/* A record is dropped in the end, rather than hang a signal handler or a forked child. */
static int lock(void) {
  for (long tries = 0; tries < 50000000; tries++)
    if (!__atomic_test_and_set(&locked, __ATOMIC_ACQUIRE)) return 1;
  return 0;
}

static void unlock(void) { __atomic_clear(&locked, __ATOMIC_RELEASE); }

/* The compiler passes nothing, so in a function's first block these are still its arguments. */
void __sanitizer_cov_trace_pc(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e,
                              uint64_t f, double w, double x, double y, double z) {
  if (call_count == CALLS) return;
  const uint64_t integers[INTEGERS] = {a, b, c, d, e, f};
  const double floats[FLOATS] = {w, x, y, z};
  memcpy(registers, integers, sizeof integers);
  memcpy(registers + INTEGERS, floats, sizeof floats);
}

static void number_block(uint32_t *guard, const char *place) {
  if (!lock()) return;
  for (struct module *m = modules; m < modules + module_count && block_count < BLOCKS; m++) {
    if (guard < m->guards || guard >= m->guards_end || *guard) continue;
    const struct block_entry *own = m->table + (guard - m->guards), *first = own;
    while (!first->starts_function) first--;
    blocks[block_count] = (struct block){first->address, place, 0, first == own};
    *guard = block_count++;
  }
  unlock();
}

static void record_call(const char *callee, const char *site) {
  const char *caller = depth ? stack[depth - 1].function : NULL;
  const char *root = !in_main ? NULL : depth ? stack[0].function : callee;
  unsigned *slot = &slots[((uintptr_t)site * 31 + (uintptr_t)callee / 16) % SLOTS], found = *slot;
  while (found && !(edges[found].site == site && edges[found].callee == callee &&
                    edges[found].caller == caller && edges[found].root == root))
    found = edges[found].next;
  if ((found && edges[found].count >= CALLS_OF_AN_EDGE) || !lock()) return;
  if (!found && edge_count < EDGES) {
    edges[edge_count] = (struct edge){root, caller, site, callee, 0, *slot};
    found = edge_count++;
    __atomic_store_n(slot, found, __ATOMIC_RELEASE);
  }
  edges[found].count++;
  if (in_main && call_count < CALLS) {
    calls[call_count] = (struct call){depth, callee};
    memcpy(calls[call_count++].registers, registers, sizeof registers);
  }
  unlock();
}

void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {
  if (!*guard) number_block(guard, __builtin_return_address(0));
  struct block *block = &blocks[*guard];
  block->count++;
  const char **base = __builtin_frame_address(1);
  /* Nothing announces a return, or an exception: a frame has ended when the stack is above it,
     or when its return address has been overwritten. */
  while (depth && stack[depth - 1].base < base + block->starts_function) depth--;
  if (!block->starts_function) return;
  while (depth && stack[depth - 1].base[1] != stack[depth - 1].site) depth--;
  record_call(block->function, base[1]);
  if (depth < DEPTH) stack[depth++] = (struct frame){block->function, base[1], base};
}

ON_UNDEFINED_BEHAVIOUR()

#ifdef PROGRAM
static void write_trace(void) {
  static int written;
  const char *path = getenv("CASEWRIGHT_TRACE");
  FILE *out = path && !written++ ? fopen(path, "a") : NULL;
  if (!out) return;
  char w[40], x[40], y[40], z[40];
  fputs("p\n", out);
  /* A return address is one past the call that it belongs to. */
  for (struct edge *e = edges + 1; e < edges + edge_count; e++)
    fprintf(out, "e %s %s %s %s\n", name_address(out, e->root, w), name_address(out, e->caller, x),
            name_address(out, e->site - 1, y), name_address(out, e->callee, z));
  for (struct call *c = calls; c < calls + call_count; c++) {
    fprintf(out, "c %u %s", c->depth, name_address(out, c->callee, w));
    for (int i = 0; i < INTEGERS + FLOATS; i++) fprintf(out, " %lx", c->registers[i]);
    fputc('\n', out);
  }
  for (struct block *b = blocks + 1; b < blocks + block_count; b++)
    if (b->count)
      fprintf(out, "b %s %s %lu\n", name_address(out, b->function, w),
              name_address(out, b->place - 1, x), b->count);
  fclose(out);
}

/* The child of a death test ends this way. */
static void on_abort(int number) {
  write_trace();
  signal(number, SIG_DFL);
  raise(number);
}

int __real_main(int count, char **arguments, char **environment);

int __wrap_main(int count, char **arguments, char **environment) {
  for (unsigned i = 1; i < block_count; i++) blocks[i].count = 0;
  in_main = 1;
  atexit(write_trace);
  signal(SIGABRT, on_abort);
  return __real_main(count, arguments, environment);
}
#endif
