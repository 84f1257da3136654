#include "model.h"

/* glibc's bits, which its headers' macros test. */
#define UPPER 0x100
#define SMALL 0x200
#define ALPHA 0x400
#define DIGIT 0x800
#define XDIGIT 0x1000
#define SPACE 0x2000
#define PRINT 0x4000u
#define GRAPH 0x8000u
#define BLANK 0x1
#define CNTRL 0x2
#define PUNCT 0x4
#define ALNUM 0x8
#define LETTER (ALPHA | ALNUM | PRINT | GRAPH)

/* The tables run from -128 to 255. */
#define FROM(low, high) [128 + (low) ... 128 + (high)]

static const unsigned short classes[384] = {
    FROM(0, 31) = CNTRL,
    FROM('\t', '\t') = CNTRL | SPACE | BLANK,
    FROM('\n', '\r') = CNTRL | SPACE,
    FROM(' ', ' ') = SPACE | BLANK | PRINT,
    FROM('!', '~') = PUNCT | PRINT | GRAPH,
    FROM('0', '9') = DIGIT | XDIGIT | ALNUM | PRINT | GRAPH,
    FROM('A', 'Z') = LETTER | UPPER,
    FROM('A', 'F') = LETTER | UPPER | XDIGIT,
    FROM('a', 'z') = LETTER | SMALL,
    FROM('a', 'f') = LETTER | SMALL | XDIGIT,
    FROM(127, 127) = CNTRL,
};

#define AS_BYTE(c) ((c) < -1 ? (c) + 256 : (c))
#define TO_LOWER(c) (IN_RANGE(c, 'A', 'Z') ? (c) + 32 : AS_BYTE(c))
#define TO_UPPER(c) (IN_RANGE(c, 'a', 'z') ? (c) - 32 : AS_BYTE(c))
#define EACH_4(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define EACH_16(f, c) EACH_4(f, c), EACH_4(f, c + 4), EACH_4(f, c + 8), EACH_4(f, c + 12)
#define EACH_64(f, c) EACH_16(f, c), EACH_16(f, c + 16), EACH_16(f, c + 32), EACH_16(f, c + 48)
#define EACH_128(f, c) EACH_64(f, c), EACH_64(f, c + 64)
#define EACH(f) EACH_128(f, -128), EACH_128(f, 0), EACH_128(f, 128)

static const __INT32_TYPE__ lowered[384] = { EACH(TO_LOWER) };
static const __INT32_TYPE__ raised[384] = { EACH(TO_UPPER) };

static const unsigned short *const classes_at_zero = classes + 128;
static const __INT32_TYPE__ *const lowered_at_zero = lowered + 128;
static const __INT32_TYPE__ *const raised_at_zero = raised + 128;

const unsigned short *const *__ctype_b_loc(void) { return &classes_at_zero; }
const __INT32_TYPE__ *const *__ctype_tolower_loc(void) { return &lowered_at_zero; }
const __INT32_TYPE__ *const *__ctype_toupper_loc(void) { return &raised_at_zero; }

#define HAS(c, class) (classes[(c) + 128] & (class))

int isalnum(int c) { return HAS(c, ALNUM); }
int isalpha(int c) { return HAS(c, ALPHA); }
int isblank(int c) { return HAS(c, BLANK); }
int iscntrl(int c) { return HAS(c, CNTRL); }
int isdigit(int c) { return HAS(c, DIGIT); }
int isgraph(int c) { return HAS(c, GRAPH); }
int islower(int c) { return HAS(c, SMALL); }
int isprint(int c) { return HAS(c, PRINT); }
int ispunct(int c) { return HAS(c, PUNCT); }
int isspace(int c) { return HAS(c, SPACE); }
int isupper(int c) { return HAS(c, UPPER); }
int isxdigit(int c) { return HAS(c, XDIGIT); }
int isascii(int c) { return (c & ~0x7f) == 0; }
int toascii(int c) { return c & 0x7f; }
int tolower(int c) { return c < -128 ? c : TO_LOWER(c); }
int toupper(int c) { return c < -128 ? c : TO_UPPER(c); }
