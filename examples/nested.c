/* Four nested conditions, from Choi, Koo and Choi (2016). Try it with --nested. */
#include <stdio.h>

void nested(int a, int b, int c, int d)
{
    if (a == 10)
        if (b == 19)
            if (c == 7)
                if (d == 4)
                    puts("GOAL");
}
