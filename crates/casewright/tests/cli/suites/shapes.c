/* Objects that no single declared type describes. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct link { struct link *next, *previous; };
struct task { long priority; struct link link; };
struct fixed { const int id; char label[8]; struct { int depth; } *inner; };
struct large { int head; char filler[1 << 14]; int tail; };
struct pair { short low, high; };
extern const int limits[];
extern const struct pair range;
extern volatile unsigned ticks;
static int total = 3;

int is_urgent(struct link *link)
{
    struct task *task = (struct task *)((char *)link - offsetof(struct task, link));
    return task->priority > 5 && link->next != NULL;
}
int is_alone(struct link *link) { return link->next == link && link->previous == link; }
int previous_is_space(const char *at) { return at[-1] == ' ' || at[0] == '\n'; }
int labelled(struct fixed *f) { return f->id == 4 && f->label[1] == '"' && f->inner->depth > 2; }
int ends(struct large *large) { return large->head > 1 && large->tail < -1; }
int within(int n) { return n > limits[2] && n < range.high && ticks > 9; }
int add(int n) { if (n > 0 && n < 9) total += n; return total; }
struct pair split(uint32_t word) { struct pair p = { word & 0xFF, 0 }; if (word > 0xFFFF) p.high = 1; return p; }
int wide(__int128 n) { return n < -((__int128)1 << 100) ? 1 : 0; }
int unaligned(const uint8_t *bytes) { uint32_t word; memcpy(&word, bytes + 1, 4); return word == 0xCAFEF00D ? 1 : 0; }
void release(struct task *task) { if (task->priority == 2) free(task); }
struct task *create(long priority)
{
    struct task *task = calloc(1, sizeof *task);
    if (task) task->priority = priority, task->link.next = &task->link;
    return task;
}
const char *describe(int n) { return n == 3 ? "three?\?/" : "*/ other"; }
