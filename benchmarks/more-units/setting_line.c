/* Parses one "name = value" line of a drive's settings. Contract: line is a string. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings { long baud; double gain; unsigned char address[4]; };
enum { OUT_OF_RANGE = -3, UNKNOWN, SYNTAX, COMMENT, SET };

int setting_line(const char *line, struct settings *s)
{
    char name[12], *end;
    const char *equals = strchr(line, '=');
    if (line[0] == ';' || line[0] == '\0')
        return COMMENT;
    if (equals == NULL || (size_t)(equals - line) >= sizeof name)
        return SYNTAX;
    memcpy(name, line, (size_t)(equals - line));
    name[equals - line] = '\0';
    if (strcmp(name, "baud") == 0) {
        long baud = strtol(equals + 1, &end, 10);
        if (*end != '\0' || (baud != 9600 && baud != 115200))
            return OUT_OF_RANGE;
        s->baud = baud;
    } else if (strcmp(name, "gain") == 0) {
        double gain = strtod(equals + 1, &end);
        if (end == equals + 1 || gain < 0.5 || gain > 20.0)
            return OUT_OF_RANGE;
        s->gain = gain;
    } else if (strcmp(name, "host") == 0) {
        unsigned a, b, c, d;
        if (sscanf(equals + 1, "%3u.%3u.%3u.%3u", &a, &b, &c, &d) != 4)
            return SYNTAX;
        if (a > 223 || (a == 127 && d == 1))
            return OUT_OF_RANGE;
        s->address[0] = (unsigned char)a, s->address[3] = (unsigned char)d;
    } else {
        return UNKNOWN;
    }
    return SET;
}
