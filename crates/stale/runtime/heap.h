/* `new` and `delete` for the witness driver.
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
static size_t fenced_sizes[FENCED_BLOCKS], fenced_count, allocated;

static void charge_for_memory(size_t size);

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

static void *allocate(size_t size) {
  charge_for_memory(size);
  allocated += size;
  size_t slot = FENCED_BLOCKS;
  if (arena && size <= LARGEST_BLOCK) slot = __atomic_fetch_add(&fenced_count, 1, __ATOMIC_RELAXED);
  if (slot >= FENCED_BLOCKS) return malloc(size + SLACK);
  char *pages = arena + slot * SLOT + SLOT / 2;
  fenced_sizes[slot] = whole_pages(size);
  mprotect(pages, whole_pages(size), PROT_READ | PROT_WRITE);
  /* Compiled code counts on 16-byte alignment wherever a 16-byte move fits. */
  if (size > 16) size = (size + 15) & ~(size_t)15;
  char *block = fence == FENCED_BELOW ? pages : pages + whole_pages(size) - size;
  return memset(block, filler(), size);
}

static void release(void *block) {
  size_t slot = ((uintptr_t)block - (uintptr_t)arena) / SLOT;
  if (!arena || slot >= FENCED_BLOCKS) return free(block);
  if (!fenced_sizes[slot]) abort();
  mprotect(arena + slot * SLOT + SLOT / 2, fenced_sizes[slot], PROT_NONE);
  fenced_sizes[slot] = 0;
}

/* By their mangled names, and weak, so that a project's own take precedence. */
void *_Znwm(size_t) __attribute__((weak, alias("allocate")));
void *_Znam(size_t) __attribute__((weak, alias("allocate")));
void _ZdlPv(void *) __attribute__((weak, alias("release")));
void _ZdaPv(void *) __attribute__((weak, alias("release")));
void _ZdlPvm(void *) __attribute__((weak, alias("release")));
void _ZdaPvm(void *) __attribute__((weak, alias("release")));
