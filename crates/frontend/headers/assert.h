#undef assert
#ifdef NDEBUG
#define assert(holds) ((void)0)
#else
void __assert_func(const char *, int, const char *, const char *) __attribute__((__noreturn__));
#define assert(holds) ((holds) ? (void)0 : __assert_func(__FILE__, __LINE__, __func__, #holds))
#endif
#if __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
