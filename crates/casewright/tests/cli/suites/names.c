/* Names and macros that a suite's own code could trip over. */
typedef int bool;
typedef unsigned char size_t;
enum { false, true };
struct node { struct node *next; int value, text, line; };
static size_t strlen(const char *s) { size_t n = 0; while (n < 4 && s[n]) n++; return n; }
static int write(int result) { return result > 3; }
int second(struct node *node) { return node->next && node->next->value > 7 && node->line; }
bool is_short(const char *name) { return write(strlen(name)) ? false : true; }
inline int twice(int n) { return n > 100 || n < 0 ? 0 : 2 * n; }
#define next(p) ((p)->next)
#define value 5
#define node (
#define name )
#define line }
#define size {
#define exit return
#define INFINITY 9999
double far(double d) { return d > 1.7976931348623157e308 ? d : INFINITY; }
