#pragma once
#include <stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *);
__attribute__((__noreturn__)) void abort(void), exit(int);
int abs(int), atoi(const char *), rand(void);
void srand(unsigned);
long labs(long), atol(const char *), strtol(const char *, char **, int);
long long llabs(long long), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double atof(const char *), strtod(const char *, char **);
float strtof(const char *, char **);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
