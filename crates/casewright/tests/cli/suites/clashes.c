/* Names that the runner, Unity or the headers that Unity includes have too. */
#define RUN 1
#define CHECK_INT(a, b) ((void)(a), (void)(b))
#define CHECK_NULL(p) if (!(p)) return 0
#define RUN_TEST(test) 0
#define CW_ALLOW 3
#define INT_MAX 100
#ifndef MEMORY
#define MEMORY 7
#endif
enum rule { NULLABLE, NOT_NULL, ANY_POINTER, UNITY, INFINITY };
typedef int RESULT;
typedef unsigned long uint32_t;
typedef char FILE, jmp_buf;
struct cell { int ALIGNED; };
int cw_length;
void out(char *text, enum rule rule);
void cw_unexpected(void);
RESULT TIMES(RESULT (*step)(int));
static int round(int a) { return a > 4; }
static int remove(int a) { return a == 2147483647 ? INT_MAX : MEMORY; }
int setUp(int a) { return round(a) + remove(a); }
uint32_t AT(int a) { return a == RUN ? 11 : 22; }
int *cw_stop(int *p, int a) { CHECK_NULL(p); cw_length = a; return a > 3 ? 0 : p; }
int TEST_FAIL(RESULT (*step)(int)) { return TIMES(step) > 2 ? 1 : 0; }
enum rule send(enum rule rule, struct cell *cell, double far)
{
    char text[2];
    if (rule == NOT_NULL && cell->ALIGNED)
        out(text, rule);
    if (far > 1.7976931348623157e308)
        cw_unexpected();
    return rule == UNITY ? INFINITY : ANY_POINTER;
}
#define message (
