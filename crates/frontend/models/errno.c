static int errno;

int *__errno_location(void) { return &errno; }
/* newlib's name for it. */
int *__errno(void) { return &errno; }
