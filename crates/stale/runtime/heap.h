/* `malloc` and `free`, and so also `new` and `delete`, for the witness driver.
 *
 * When fenced, each block has pages of its own with unmapped memory around them, and touches the
 * fence with one end. Code that strays past that end, or uses a freed block, crashes at once.
 */

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum fence { UNFENCED, FENCED_ABOVE, FENCED_BELOW };
enum { FENCED_BLOCKS = 4096, SLOT = 16 << 20, LARGEST_BLOCK = 1 << 20, PAGE = 1 << 16, SLACK = 32 };

static enum fence fence;
static char *arena;
/* One more than the size of each block; 0 once it is freed. */
static size_t fenced_sizes[FENCED_BLOCKS], fenced_count, allocated;

static int is_in_trial(void);
static void charge_for_memory(size_t size);

void *__libc_malloc(size_t size), *__libc_realloc(void *block, size_t size), __libc_free(void *block);

/* What fills fresh memory. It differs between the fences, so that reading it shows. */
static int filler(void) { return fence == FENCED_BELOW ? 0x42 : 0xa5; }

static void set_fence(enum fence chosen) {
  fence = chosen;
  mallopt(M_PERTURB, ~filler() & 0xff);
  if (fence == UNFENCED) return;
  arena = mmap(NULL, (size_t)FENCED_BLOCKS * SLOT, PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (arena == MAP_FAILED) arena = NULL;
}

static size_t whole_pages(size_t size) { return (size / PAGE + 1) * PAGE; }

/* Compiled code counts on 16-byte alignment wherever a 16-byte move fits, unless it is given
   a pointer to the elements of an array. Those can touch the fence. */
static void *place(size_t size, int is_aligned) {
  if (!is_in_trial()) return __libc_malloc(size);
  charge_for_memory(size);
  allocated += size;
  size_t slot = FENCED_BLOCKS;
  if (arena && size <= LARGEST_BLOCK) slot = __atomic_fetch_add(&fenced_count, 1, __ATOMIC_RELAXED);
  if (slot >= FENCED_BLOCKS) return __libc_malloc(size + SLACK);
  char *pages = arena + slot * SLOT + SLOT / 2;
  fenced_sizes[slot] = size + 1;
  mprotect(pages, whole_pages(size), PROT_READ | PROT_WRITE);
  if (is_aligned && size > 16) size = (size + 15) & ~(size_t)15;
  char *block = fence == FENCED_BELOW ? pages : pages + whole_pages(size) - size;
  return memset(block, filler(), size);
}

static void *allocate(size_t size) { return place(size, 1); }

void *casewright_array(size_t size) { return place(size, 0); }

/* A block that is not fenced has a slot past the last. */
static size_t slot_of(void *block) { return arena ? ((uintptr_t)block - (uintptr_t)arena) / SLOT : FENCED_BLOCKS; }

static void release(void *block) {
  size_t slot = slot_of(block);
  if (slot >= FENCED_BLOCKS) return __libc_free(block);
  if (!fenced_sizes[slot]) abort();
  mprotect(arena + slot * SLOT + SLOT / 2, whole_pages(fenced_sizes[slot] - 1), PROT_NONE);
  fenced_sizes[slot] = 0;
}

static void *allocate_zeros(size_t count, size_t size) {
  if (__builtin_mul_overflow(count, size, &size)) return NULL;
  void *block = allocate(size);
  return block ? memset(block, 0, size) : NULL;
}

static void *reallocate(void *old, size_t size) {
  size_t slot = slot_of(old);
  if (!old) return allocate(size);
  if (slot >= FENCED_BLOCKS) {
    if (is_in_trial()) charge_for_memory(size);
    return __libc_realloc(old, size ? size + SLACK : 0);
  }
  if (!fenced_sizes[slot]) abort();
  void *block = size ? allocate(size) : NULL;
  if (block) memcpy(block, old, size < fenced_sizes[slot] ? size : fenced_sizes[slot] - 1);
  release(old);
  return block;
}

/* Weak, so that a project's own take precedence. */
void *malloc(size_t) __attribute__((weak, alias("allocate")));
void *calloc(size_t, size_t) __attribute__((weak, alias("allocate_zeros")));
void *realloc(void *, size_t) __attribute__((weak, alias("reallocate")));
void free(void *) __attribute__((weak, alias("release")));
