/* The standard headers that quod brings. Those that the compiler has itself, such as <stddef.h>,
   <stdarg.h>, <stdbool.h> and <float.h>, are taken from there. */
//: assert.h
#ifndef static_assert
#define static_assert _Static_assert
#endif
void __assert_fail(const char *, const char *, unsigned, const char *);
#undef assert
#ifdef NDEBUG
#define assert(holds) ((void)0)
#else
#define assert(holds) ((holds) ? (void)0 : __assert_fail(0, 0, 0, 0))
#endif
//: alloca.h
#pragma once
#include <stddef.h>
void *alloca(size_t);
//: malloc.h
#include <stdlib.h>
//: stdlib.h
#pragma once
#include <alloca.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *aligned_alloc(size_t, size_t), free(void *);
void abort(void), exit(int), _Exit(int), quick_exit(int), srand(unsigned), srandom(unsigned);
int abs(int), atoi(const char *), rand(void), atexit(void (*)(void)), system(const char *);
long labs(long), atol(const char *), strtol(const char *, char **, int), random(void);
long long llabs(long long), atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double atof(const char *), strtod(const char *, char **);
char *getenv(const char *);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
typedef struct { int quot, rem; } div_t;
static inline div_t div(int __a, int __b) { return (div_t){__a / __b, __a % __b}; }
//: string.h
#pragma once
#include <stddef.h>
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
void *memchr(const void *, int, size_t), bzero(void *, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
size_t strlen(const char *), strnlen(const char *, size_t), strspn(const char *, const char *), strcspn(const char *, const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t), *strcat(char *, const char *);
char *strncat(char *, const char *, size_t), *strchr(const char *, int), *strrchr(const char *, int);
char *strstr(const char *, const char *), *strpbrk(const char *, const char *), *strtok(char *, const char *);
char *strdup(const char *), *strndup(const char *, size_t), *strerror(int);
//: stdio.h
#pragma once
#include <stddef.h>
#define EOF (-1)
#define BUFSIZ 8192
#define FILENAME_MAX 4096
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
typedef struct _IO_FILE FILE;
extern FILE *stdin, *stdout, *stderr;
int printf(const char *, ...), fprintf(FILE *, const char *, ...), sprintf(char *, const char *, ...);
int snprintf(char *, size_t, const char *, ...), scanf(const char *, ...), fscanf(FILE *, const char *, ...);
int sscanf(const char *, const char *, ...), vprintf(const char *, __builtin_va_list), vfprintf(FILE *, const char *, __builtin_va_list);
int putchar(int), fputc(int, FILE *), putc(int, FILE *), puts(const char *), fputs(const char *, FILE *), fflush(FILE *);
int getchar(void), fgetc(FILE *), getc(FILE *), fclose(FILE *), feof(FILE *), ferror(FILE *), fseek(FILE *, long, int);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
FILE *fopen(const char *, const char *);
char *fgets(char *, int, FILE *);
long ftell(FILE *);
void perror(const char *);
//: ctype.h
#pragma once
int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int), islower(int), isprint(int);
int ispunct(int), isspace(int), isupper(int), isxdigit(int), tolower(int), toupper(int);
//: errno.h
#pragma once
int *__errno_location(void);
#define errno (*__errno_location())
#include <asm-generic/errno.h>
//: setjmp.h
#pragma once
typedef void *jmp_buf[1], *sigjmp_buf[1];
int setjmp(jmp_buf), _setjmp(jmp_buf), sigsetjmp(sigjmp_buf, int);
void longjmp(jmp_buf, int), _longjmp(jmp_buf, int), siglongjmp(sigjmp_buf, int);
//: stdint.h
#include <stdint-gcc.h>
//: inttypes.h
#pragma once
#include <stdint.h>
#ifdef __LP64__
#define __PRI64 "l"
#else
#define __PRI64 "ll"
#endif
#define PRId8 "d"
#define PRIu8 "u"
#define PRIx8 "x"
#define PRId16 "d"
#define PRIu16 "u"
#define PRIx16 "x"
#define PRId32 "d"
#define PRIi32 "i"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRIX32 "X"
#define PRId64 __PRI64 "d"
#define PRIi64 __PRI64 "i"
#define PRIu64 __PRI64 "u"
#define PRIx64 __PRI64 "x"
#define PRIX64 __PRI64 "X"
//: limits.h
#pragma once
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-__LONG_MAX__ - 1)
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX (2UL * __LONG_MAX__ + 1)
#define LLONG_MIN (-__LONG_LONG_MAX__ - 1)
#define LLONG_MAX __LONG_LONG_MAX__
#define ULLONG_MAX (2ULL * __LONG_LONG_MAX__ + 1)
#define MB_LEN_MAX 16
#define PATH_MAX 4096
//: math.h
#pragma once
#define INFINITY (1.0f / 0)
#define HUGE_VAL (1.0 / 0)
#define HUGE_VALF (1.0f / 0)
#define NAN (0.0f / 0)
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_SQRT2 1.41421356237309504880
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) ((x) > (y))
#define isgreaterequal(x, y) ((x) >= (y))
#define isless(x, y) ((x) < (y))
#define islessequal(x, y) ((x) <= (y))
#define isunordered(x, y) (isnan(x) | isnan(y))
typedef float float_t;
typedef double double_t;
#define __QUOD_MATH(T, F) \
  T fabs##F(T), sqrt##F(T), floor##F(T), ceil##F(T), trunc##F(T), round##F(T), rint##F(T), nearbyint##F(T), \
    copysign##F(T, T), remainder##F(T, T), fmod##F(T, T), fmin##F(T, T), fmax##F(T, T), fdim##F(T, T), fma##F(T, T, T), \
    modf##F(T, T *), nan##F(const char *), frexp##F(T, int *), ldexp##F(T, int), nextafter##F(T, T), \
    sin##F(T), cos##F(T), tan##F(T), asin##F(T), acos##F(T), atan##F(T), atan2##F(T, T), sinh##F(T), cosh##F(T), tanh##F(T), \
    exp##F(T), exp2##F(T), log##F(T), log2##F(T), log10##F(T), pow##F(T, T), cbrt##F(T), hypot##F(T, T); \
  long lround##F(T), lrint##F(T); \
  long long llround##F(T), llrint##F(T);
__QUOD_MATH(float, f)
__QUOD_MATH(double, )
__QUOD_MATH(long double, l)
