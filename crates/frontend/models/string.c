#include "model.h"

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

size_t strnlen(const char *text, size_t most)
{
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

char *stpcpy(char *to, const char *from)
{
    size_t length = strlen(from);
    return (char *)memcpy(to, from, length + 1) + length;
}

char *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

char *stpncpy(char *to, const char *from, size_t size)
{
    size_t length = strnlen(from, size);
    memcpy(to, from, length);
    return memset(to + length, 0, size - length);
}

char *strncpy(char *to, const char *from, size_t size)
{
    stpncpy(to, from, size);
    return to;
}

char *strcat(char *to, const char *from)
{
    strcpy(to + strlen(to), from);
    return to;
}

void *mempcpy(void *to, const void *from, size_t size) { return (char *)memcpy(to, from, size) + size; }

char *strncat(char *to, const char *from, size_t most)
{
    *(char *)mempcpy(to + strlen(to), from, strnlen(from, most)) = 0;
    return to;
}

char *strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = 0;
    return copy;
}

char *strdup(const char *text) { return strndup(text, -1); }

char *strchrnul(const char *text, int wanted)
{
    while (*text != (char)wanted && *text)
        text++;
    return (char *)text;
}

char *strchr(const char *text, int wanted)
{
    for (; *text != (char)wanted; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strrchr(const char *text, int wanted)
{
    const char *last = NULL;
    do {
        if (*text == (char)wanted)
            last = text;
    } while (*text++);
    return (char *)last;
}

void *memchr(const void *bytes, int wanted, size_t size)
{
    for (const unsigned char *at = bytes; size; size--, at++)
        if (*at == (unsigned char)wanted)
            return (void *)at;
    return NULL;
}

void *memrchr(const void *bytes, int wanted, size_t size)
{
    while (size--)
        if (((const unsigned char *)bytes)[size] == (unsigned char)wanted)
            return (char *)bytes + size;
    return NULL;
}

void *memccpy(void *to, const void *from, int last, size_t size)
{
    const char *found = memchr(from, last, size);
    void *end = mempcpy(to, from, found ? found + 1 - (const char *)from : size);
    return found ? end : NULL;
}

void *memmem(const void *bytes, size_t size, const void *part, size_t length)
{
    for (const char *at = bytes; size >= length; size--, at++)
        if (!memcmp(at, part, length))
            return (void *)at;
    return NULL;
}

size_t strspn(const char *text, const char *accepted)
{
    size_t length = 0;
    while (text[length] && strchr(accepted, text[length]))
        length++;
    return length;
}

size_t strcspn(const char *text, const char *rejected)
{
    size_t length = 0;
    while (!strchr(rejected, text[length]))
        length++;
    return length;
}

char *strpbrk(const char *text, const char *wanted)
{
    text += strcspn(text, wanted);
    return *text ? (char *)text : NULL;
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncmp(text, part, length); text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

int strncasecmp(const char *left, const char *right, size_t most)
{
    for (size_t at = 0; at < most; at++) {
        unsigned char a = left[at], b = right[at];
        if (LOWER(a) != LOWER(b) || !a)
            return LOWER(a) - LOWER(b);
    }
    return 0;
}

int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, -1); }

char *strcasestr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncasecmp(text, part, length); text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

int strcoll(const char *left, const char *right) { return strcmp(left, right); }

char *strsep(char **rest, const char *separators)
{
    char *start = *rest;
    if (start && (*rest = strpbrk(start, separators)))
        *(*rest)++ = 0;
    return start;
}

char *strtok_r(char *text, const char *separators, char **rest)
{
    if (!text)
        text = *rest;
    text += strspn(text, separators);
    *rest = text + strcspn(text, separators);
    if (!*text)
        return NULL;
    if (**rest)
        *(*rest)++ = 0;
    return text;
}

char *strtok(char *text, const char *separators)
{
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *index(const char *text, int wanted) { return strchr(text, wanted); }
char *rindex(const char *text, int wanted) { return strrchr(text, wanted); }
int bcmp(const void *left, const void *right, size_t size) { return memcmp(left, right, size); }
void bcopy(const void *from, void *to, size_t size) { memmove(to, from, size); }
void bzero(void *bytes, size_t size) { memset(bytes, 0, size); }
void explicit_bzero(void *bytes, size_t size) { memset(bytes, 0, size); }
int ffs(int bits) { return __builtin_ffs(bits); }
