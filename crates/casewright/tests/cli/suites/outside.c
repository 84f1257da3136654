/* Calls that leave the file. */
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct reading { int level; char unit; };
struct reading sample(int channel);
void show(struct reading reading, double scale);
_Noreturn void panic(const char *why);

int greet(int loud) { if (loud > 2) printf("hello\n"); else fputs("x", stderr); putchar('!'); return loud; }
int parse(FILE *in) { int a, b; return fscanf(in, "%d %d", &a, &b) == 2 && b > 40; }
int is_large(const char *path) { struct stat s; return stat(path, &s) == 0 && s.st_size > 4096; }
int is_high(void) { struct reading r = sample(2); show(r, 0.5); return r.level > 10 && r.unit == 'V'; }
int checked(int n) { if (n == 13) panic("unlucky"); if (n == 14) abort(); return n; }
void give_up(jmp_buf *to, int code) { if (code > 1) longjmp(*to, code); }
int attempt(int code)
{
    jmp_buf here;
    if (setjmp(here))
        return -1;
    give_up(&here, code);
    return 0;
}
