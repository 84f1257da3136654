#pragma once
#include <stddef.h>
#define EOF (-1)
typedef struct __file FILE;
extern FILE *stdin, *stdout, *stderr;
int printf(const char *, ...), vprintf(const char *, __builtin_va_list);
int fprintf(FILE *, const char *, ...), vfprintf(FILE *, const char *, __builtin_va_list);
int sprintf(char *, const char *, ...), vsprintf(char *, const char *, __builtin_va_list);
int snprintf(char *, size_t, const char *, ...);
int vsnprintf(char *, size_t, const char *, __builtin_va_list);
int sscanf(const char *, const char *, ...);
int getchar(void), putchar(int), puts(const char *);
int fgetc(FILE *), fputc(int, FILE *), fputs(const char *, FILE *), fflush(FILE *);
