/* Values that depend on where, when and by which compiler the file is built. */
#include <stdio.h>
#include <string.h>

void log_at(const char *file, int line, const char *text);
#define LOG(text) log_at(__FILE__, __LINE__, text)

struct error { const char *file; unsigned line; int code; char text[200]; };
static const char this_file[] = __FILE__;

int check(int level, struct error *error)
{
    if (level > 9) {
        LOG(
            "too high"
        );
        error->file = this_file;
        error->line = __LINE__;
        error->code = 7;
        snprintf(error->text, sizeof error->text, "%s:%d", __FILE__, __LINE__);
        return (int)strlen(__FILE__);
    }
    strcpy(error->text, "built " __DATE__ " " __TIME__);
    return 0;
}
