/* The fixed half of a witness driver: it runs call sequences and survives them.
 *
 *   driver OUTPUT                    lists the traced functions, one address to a line
 *   driver OUTPUT PLAN               runs the trials of PLAN
 *
 * A plan is 64-bit words: the fence, whether each trial gets a fresh process, whether undefined
 * behaviour ends a trial, the budget in basic blocks, the number of functions and a mark for each,
 * and then the trials. A trial is its length in words, its budget and its steps. A step is its
 * length, an operation, a count of repeats, and the words from which the operation makes arguments.
 *
 * Each step gives a line: TRIAL ENDING MARKS HASH OBSERVATIONS. MARKS lists the marks of the
 * functions that the trial has entered from unmarked code. A line `TRIAL n` follows a trial that ran
 * some block about as often as no earlier one did.
 */

#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "modules.h"

#include "heap.h"

enum { STEPS = 256, MARKS = 256, COUNTERS = 1 << 16 };
enum { STACK = 2 << 20, OUTPUT = 64 << 20, TEXT = 1 << 15 };
enum { SECONDS_FOR_A_TRIAL = 5, SECONDS_IN_ALL = 30, LEAK_LIMIT = 256 << 20 };
enum ending { RETURNED = 'r', UNDEFINED = 'u', SLOW = 's', EXHAUSTED = 'x', CRASHED = 'c', NOVEL = 'n' };

void casewright_perform(int operation);

/* Outlives each worker process. */
static struct progress {
  const int64_t *next;
  int64_t trial, budget;
  uint32_t marks[MARKS], mark_count;
  size_t length;
  int running;
  /* For each counter, a bit for each power of two that it has reached. */
  uint8_t reached[COUNTERS];
  char output[OUTPUT];
} *progress;

static int stop_at_undefined;
static sigjmp_buf abandon;
static _Thread_local char *stack_floor;
static int64_t blocks_left;
static char *marked_frame;

/* How often the trial has run each block. Blocks may share a counter. */
static uint8_t counters[COUNTERS];
static uint16_t counted[COUNTERS];
static unsigned counted_length;

static const int64_t *argument;
static void *objects[STEPS];
static int step;

static uint64_t hash;
static char text[TEXT];
static size_t text_length;
static struct wrapper {
  const char *prefix, *suffix;
  long index;
} path[256];
static unsigned path_length;

static void note_mark(uint32_t mark) {
  for (unsigned i = 0; i < progress->mark_count; i++)
    if (progress->marks[i] == mark) return;
  if (progress->mark_count < MARKS) progress->marks[progress->mark_count++] = mark;
}

void __sanitizer_cov_trace_pc(void) {}

void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {
  if (!stack_floor) return;
  char *frame = __builtin_frame_address(1);
  if (--blocks_left < 0) siglongjmp(abandon, SLOW);
  if (frame < stack_floor) siglongjmp(abandon, EXHAUSTED);
  uint16_t counter = (uintptr_t)guard / sizeof *guard;
  if (!counters[counter] && counted_length < COUNTERS) counted[counted_length++] = counter;
  counters[counter] += counters[counter] < UINT8_MAX;
  if (frame > marked_frame) marked_frame = NULL;
  if (*guard && (!marked_frame || frame == marked_frame)) {
    note_mark(*guard - 1);
    marked_frame = frame;
  }
}

ON_UNDEFINED_BEHAVIOUR(if (stack_floor && stop_at_undefined) siglongjmp(abandon, UNDEFINED))

static int is_in_trial(void) { return stack_floor != NULL; }

static void charge_for_memory(size_t size) {
  if (size > LARGEST_BLOCK) siglongjmp(abandon, EXHAUSTED);
  blocks_left -= size / 8;
}

int64_t casewright_next(void) { return *argument++; }

void *casewright_object(int is_taken) {
  void **slot = &objects[casewright_next()], *object = *slot;
  if (is_taken) *slot = NULL;
  return object;
}

void casewright_keep(const void *object) { objects[step] = (void *)object; }

/* What is observed next is the expression so far, between `prefix` and `suffix`. */
void casewright_enter(const char *prefix, const char *suffix, long index) {
  path[path_length++] = (struct wrapper){prefix, suffix, index};
}

void casewright_leave(void) { path_length--; }

#define APPEND(...) \
  if (text_length < TEXT) text_length += snprintf(text + text_length, TEXT - text_length, __VA_ARGS__)

/* Takes `size` bytes into the hash. Returns whether the observation is to be written out too. */
static int observe(const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
  hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + 1;
  if (fence == UNFENCED) return 0;
  APPEND("\x1e");
  for (unsigned i = path_length; i-- > 0;) APPEND(path[i].prefix, path[i].index);
  for (unsigned i = 0; i < path_length; i++) APPEND(path[i].suffix, path[i].index);
  APPEND("\x1f");
  return 1;
}

void casewright_word(const char *word) {
  if (observe(word, strlen(word))) APPEND("%s", word);
}

void casewright_integer(int64_t value, int is_unsigned) {
  if (observe(&value, sizeof value)) APPEND(is_unsigned ? "%luu" : "%ld", value);
}

void casewright_real(double value) {
  if (isnan(value)) return casewright_word("NAN");
  if (isinf(value)) return casewright_word(value < 0 ? "-INFINITY" : "INFINITY");
  if (fabs(value) < 1e15 && value == (int64_t)value) return casewright_integer(value, 0);
  if (observe(&value, sizeof value)) APPEND("%.17g", value);
}

void casewright_text(const char *bytes, size_t size) {
  /* The two copies of the project have different paths, which `__FILE__` brings into messages. */
  if (memmem(bytes, size, "/one/source/", 12) || memmem(bytes, size, "/two/source/", 12)) return;
  if (!observe(bytes, size)) return;
  APPEND("\"");
  for (size_t i = 0; i < size; i++) {
    unsigned char c = bytes[i];
    APPEND(c == '"' || c == '\\' ? "\\%c" : c == '\n' ? "\\n" : c < ' ' || c > '~' ? "\\%03o" : "%c", c);
  }
  APPEND("\"");
}

/* Standard output is a file. */
static void observe_printing(void) {
  static char printed[TEXT];
  fflush(stdout);
  off_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR);
  if (size <= 0) return;
  size = pread(STDOUT_FILENO, printed, size < TEXT ? size : TEXT, 0);
  lseek(STDOUT_FILENO, 0, SEEK_SET);
  casewright_enter("", "printed", 0);
  casewright_text(printed, size < 0 ? 0 : size);
  casewright_leave();
}

static void report(enum ending ending, uint64_t detail) {
  if (OUTPUT - progress->length < 2 * TEXT) return;
  char *end = progress->output + progress->length;
  end += sprintf(end, "%ld %c ", progress->trial, ending);
  for (unsigned i = 0; i < progress->mark_count; i++) end += sprintf(end, "%u,", progress->marks[i]);
  end += sprintf(end, " %lx %s\n", detail, ending == RETURNED ? text : "");
  progress->length = end - progress->output;
}

__attribute__((noinline)) static void soil_stack(void) {
  char below[1 << 14];
  memset(below, filler(), sizeof below);
  __asm__ volatile("" : : "r"(below) : "memory");
}

static void run_steps(const int64_t *word, const int64_t *end) {
  for (step = 0; word < end && step < STEPS; step++, word += word[0]) {
    int64_t operation = word[1], repeats = word[2];
    hash = 0;
    objects[step] = NULL;
    if (fence != UNFENCED) soil_stack();
    while (repeats-- > 0) {
      text[text_length = path_length = 0] = 0;
      marked_frame = NULL;
      argument = word + 3;
      casewright_perform(operation);
    }
    observe_printing();
    report(RETURNED, hash);
  }
}

/* Clears the counters. Returns whether a trial that `has_returned` did something new. */
static int is_novel(int has_returned) {
  int found = 0;
  while (counted_length > 0) {
    uint16_t counter = counted[--counted_length];
    uint8_t power = has_returned << (31 - __builtin_clz(counters[counter] | 1));
    found |= power & ~progress->reached[counter];
    progress->reached[counter] |= power;
    counters[counter] = 0;
  }
  return found;
}

static void run_trial(void) {
  const int64_t *trial = progress->next;
  progress->next += trial[0];
  progress->trial++;
  progress->mark_count = 0;
  progress->running = 1;
  blocks_left = trial[1];
  alarm(SECONDS_FOR_A_TRIAL);
  int ending = sigsetjmp(abandon, 0);
  if (ending == 0) {
    stack_floor = (char *)__builtin_frame_address(0) - STACK;
    run_steps(trial + 2, trial + trial[0]);
  }
  stack_floor = NULL;
  if (ending != 0) {
    path_length = 0;
    observe_printing();
    report(ending, 0);
  }
  if (is_novel(ending == 0)) report(NOVEL, 0);
  progress->running = 0;
  progress->budget -= trial[1] - blocks_left;
}

/* Calls `visit` with the guard and the address of each function. */
static void each_function(void (*visit)(uint32_t *, const char *, void *), void *context) {
  for (struct module *m = modules; m < modules + module_count; m++)
    for (uint32_t *guard = m->guards; guard < m->guards_end; guard++)
      if (m->table[guard - m->guards].starts_function)
        visit(guard, m->table[guard - m->guards].address, context);
}

static void list_function(uint32_t *guard, const char *address, void *out) {
  char name[40];
  fprintf(out, "f %s\n", name_address(out, address, name));
}

static void mark_function(uint32_t *guard, const char *address, void *marks) {
  *guard = *(*(const int64_t **)marks)++;
}

static int run_plan(const char *name, FILE *out) {
  struct stat status;
  int file = open(name, O_RDONLY);
  if (file < 0 || fstat(file, &status) != 0) return 1;
  const int64_t *plan = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (plan == MAP_FAILED || progress == MAP_FAILED) return 1;
  const int64_t *end = plan + status.st_size / sizeof *plan, *marks = plan + 5, isolated = plan[1];
  set_fence(plan[0]);
  stop_at_undefined = plan[2];
  progress->budget = plan[3];
  progress->next = marks + plan[4];
  progress->trial = -1;
  each_function(mark_function, &marks);
  fflush(NULL);
  dup2(memfd_create("printed", 0), STDOUT_FILENO);
  static char buffer[TEXT];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  time_t deadline = time(NULL) + SECONDS_IN_ALL;
#define UNFINISHED (progress->next < end && progress->budget > 0 && time(NULL) < deadline)
  while (UNFINISHED) {
    lseek(STDOUT_FILENO, 0, SEEK_SET);
    pid_t worker = fork();
    if (worker == 0) {
      do run_trial();
      while (UNFINISHED && !isolated && allocated < LEAK_LIMIT);
      _exit(0);
    }
    int how;
    if (worker < 0 || waitpid(worker, &how, 0) < 0) return 1;
    int signal = WIFSIGNALED(how) ? WTERMSIG(how) : 0;
    if (progress->running) report(signal == SIGALRM ? SLOW : CRASHED, signal);
    progress->running = 0;
  }
  return fwrite(progress->output, 1, progress->length, out) != progress->length;
}

int __wrap_main(int count, char **words) {
  FILE *out = count > 1 ? fopen(words[1], "w") : NULL;
  if (!out) _exit(1);
  if (count == 2) each_function(list_function, out);
  int failed = count > 2 && run_plan(words[2], out);
  _exit(fclose(out) != 0 || failed);
}
