/* What the tracer and the witness driver share: the compiler's tables of basic blocks. */

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

struct block_entry {
  const char *address;
  uintptr_t starts_function;
};

/* A program or a shared library. Its guards and its table run in parallel. */
static struct module {
  uint32_t *guards, *guards_end;
  const struct block_entry *table;
} modules[1024];
static unsigned module_count;

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end) {
  if (module_count && modules[module_count - 1].guards == start) return;
  if (module_count == sizeof modules / sizeof *modules) return;
  modules[module_count].guards = start;
  modules[module_count++].guards_end = end;
}

void __sanitizer_cov_pcs_init(const struct block_entry *table, const void *end) {
  modules[module_count - 1].table = table;
}

/* Returns "MODULE:OFFSET" or "-", and first writes a line "m PATH" if the module is new. */
static const char *name_address(FILE *out, const char *address, char text[40]) {
  static struct link_map *named[1024];
  static unsigned named_count;
  struct dl_find_object found;
  if (!address || _dl_find_object((void *)address, &found) != 0) return "-";
  struct link_map *map = found.dlfo_link_map;
  unsigned index = 0;
  while (index < named_count && named[index] != map) index++;
  if (index == sizeof named / sizeof *named) return "-";
  if (index == named_count) {
    char program[4096] = "";
    if (!*map->l_name && readlink("/proc/self/exe", program, sizeof program - 1) < 0) return "-";
    fprintf(out, "m %s\n", *map->l_name ? map->l_name : program);
    named[named_count++] = map;
  }
  snprintf(text, 40, "%u:%lx", index, (unsigned long)((uintptr_t)address - map->l_addr));
  return text;
}

/* Defines each handler of undefined behaviour that compiled code may call. */
#define ON_UNDEFINED_BEHAVIOUR(action)                            \
  void __ubsan_handle_add_overflow_minimal(void) { action; }      \
  void __ubsan_handle_sub_overflow_minimal(void) { action; }      \
  void __ubsan_handle_mul_overflow_minimal(void) { action; }      \
  void __ubsan_handle_negate_overflow_minimal(void) { action; }   \
  void __ubsan_handle_divrem_overflow_minimal(void) { action; }   \
  void __ubsan_handle_shift_out_of_bounds_minimal(void) { action; } \
  void __ubsan_handle_out_of_bounds_minimal(void) { action; }     \
  void __ubsan_handle_float_cast_overflow_minimal(void) { action; }
