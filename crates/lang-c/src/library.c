/* The standard library, as far as quod has a model of it. No preprocessor runs on this file.
   A function without a body is one that the lowering knows by name. */
typedef typeof(sizeof 0) size_t;
typedef unsigned long long u64;

void abort(void), exit(int), _exit(int), _Exit(int), __builtin_trap(void), __builtin_unreachable(void);
void __assert_fail(const char *, const char *, unsigned, const char *);
void *malloc(size_t), *alloca(size_t), free(void *);
int rand(void), getchar(void);
void __VERIFIER_assume(int), __CPROVER_assume(_Bool);
_Bool __VERIFIER_nondet_bool(void);
unsigned __VERIFIER_nondet_uint(void);
long __VERIFIER_nondet_long(void);
unsigned long __VERIFIER_nondet_ulong(void);
long long __VERIFIER_nondet_longlong(void);
u64 __VERIFIER_nondet_ulonglong(void);
float __VERIFIER_nondet_float(void);
double __VERIFIER_nondet_double(void);
void *__VERIFIER_nondet_pointer(void);

void *__quod_zeroed(size_t), *__quod_permanent(size_t);
u64 __quod_measure(void *);
_Bool __quod_known();
void __quod_jump(void *, int);

void assert(_Bool holds) { if (!holds) __assert_fail(0, 0, 0, 0); }
void __VERIFIER_assert(int holds) { assert(holds); }
void __CPROVER_assert(_Bool holds, const char *text) { assert(holds); }

void longjmp(void *buffer, int value) { __quod_jump(*(void **)buffer, value ? value : 1); }
void _longjmp(void *buffer, int value) { longjmp(buffer, value); }
void siglongjmp(void *buffer, int value) { longjmp(buffer, value); }

int *__errno_location(void) { static _Thread_local int number; return &number; }

char **__quod_arguments(int count) {
  char **words = __quod_permanent((count + 1ull) * sizeof *words);
  __VERIFIER_assume(count < 1 << 20);
  for (int position = 0; position < count; position++) {
    unsigned short length;
    words[position] = __quod_permanent(length + 1);
    words[position][length] = 0;
  }
  words[count] = 0;
  return words;
}

char **__quod_no_arguments(void) {
  static char name[] = "program", *words[] = {name, 0};
  return words;
}

/* Memory */

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
void bzero(void *to, size_t size) { memset(to, 0, size); }
void *memchr(const void *start, int byte, size_t size) {
  for (size_t at = 0; at < size; at++) if (((char *)start)[at] == (char)byte) return (char *)start + at;
  return 0;
}
void *calloc(size_t count, size_t size) {
  size_t all;
  if (__quod_known(size) && size > 0 ? count > (size_t)-1 / size : __builtin_mul_overflow(count, size, &all)) return 0;
  return __quod_zeroed(count * size);
}
void *realloc(void *old, size_t size) {
  if (!old) return malloc(size);
  u64 kept = __quod_measure(old);
  void *fresh = size ? malloc(size) : 0;
  memcpy(fresh, old, kept < size ? kept : size);
  free(old);
  return fresh;
}
void *aligned_alloc(size_t alignment, size_t size) { return malloc(size); }

/* Strings */

size_t __quod_length(const char *text, u64 most) {
  size_t length = 0;
  while (length < most && text[length]) length++;
  return length;
}
size_t strnlen(const char *text, size_t most) { return __quod_length(text, most); }
size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}
char *strcpy(char *to, const char *from) {
  for (size_t at = 0; (to[at] = from[at]); at++) {}
  return to;
}
char *strncpy(char *to, const char *from, size_t size) {
  size_t at = 0;
  for (; at < size && from[at]; at++) to[at] = from[at];
  for (; at < size; at++) to[at] = 0;
  return to;
}
char *strcat(char *to, const char *from) { strcpy(to + strlen(to), from); return to; }
char *strncat(char *to, const char *from, size_t most) {
  char *end = to + strlen(to);
  for (size_t at = 0; at < most && from[at]; at++) *end++ = from[at];
  *end = 0;
  return to;
}
int strncmp(const char *one, const char *other, size_t most) {
  for (size_t at = 0; at < most; at++)
    if (one[at] != other[at] || !one[at]) return (unsigned char)one[at] - (unsigned char)other[at];
  return 0;
}
int strcmp(const char *one, const char *other) {
  while (*one && *one == *other) one++, other++;
  return (unsigned char)*one - (unsigned char)*other;
}
char *strchr(const char *text, int wanted) {
  for (; *text != (char)wanted; text++) if (!*text) return 0;
  return (char *)text;
}
char *strrchr(const char *text, int wanted) {
  const char *last = 0;
  do if (*text == (char)wanted) last = text; while (*text++);
  return (char *)last;
}
char *strstr(const char *text, const char *part) {
  size_t length = strlen(part);
  do if (!strncmp(text, part, length)) return (char *)text; while (*text++);
  return 0;
}
size_t strspn(const char *text, const char *set) {
  size_t length = 0;
  while (text[length] && strchr(set, text[length])) length++;
  return length;
}
size_t strcspn(const char *text, const char *set) {
  size_t length = 0;
  while (!strchr(set, text[length])) length++;
  return length;
}
char *strpbrk(const char *text, const char *set) { text += strcspn(text, set); return *text ? (char *)text : 0; }
char *strdup(const char *text) { return strcpy(malloc(strlen(text) + 1), text); }
char *strndup(const char *text, size_t most) {
  size_t length = __quod_length(text, most);
  return memcpy(calloc(length + 1, 1), text, length);
}

/* Characters, in the locale "C" */

int isdigit(int c) { return c >= '0' && c <= '9'; }
int islower(int c) { return c >= 'a' && c <= 'z'; }
int isupper(int c) { return c >= 'A' && c <= 'Z'; }
int isalpha(int c) { return islower(c) || isupper(c); }
int isalnum(int c) { return isalpha(c) || isdigit(c); }
int isxdigit(int c) { return isdigit(c) || (c | 32) >= 'a' && (c | 32) <= 'f'; }
int isblank(int c) { return c == ' ' || c == '\t'; }
int isspace(int c) { return c == ' ' || c >= '\t' && c <= '\r'; }
int isprint(int c) { return c >= ' ' && c <= '~'; }
int isgraph(int c) { return c > ' ' && c <= '~'; }
int ispunct(int c) { return isgraph(c) && !isalnum(c); }
int iscntrl(int c) { return c >= 0 && c < ' ' || c == 127; }
int tolower(int c) { return isupper(c) ? c + 32 : c; }
int toupper(int c) { return islower(c) ? c - 32 : c; }

/* Integers */

int abs(int number) { return number < 0 ? -number : number; }
long labs(long number) { return number < 0 ? -number : number; }
long long llabs(long long number) { return number < 0 ? -number : number; }
long long atoll(const char *text) {
  while (isspace(*text)) text++;
  int negative = *text == '-';
  u64 number = 0;
  for (text += negative || *text == '+'; isdigit(*text); text++) number = 10 * number + (*text - '0');
  return negative ? -number : number;
}
long atol(const char *text) { return atoll(text); }
int atoi(const char *text) { return atoll(text); }
void __quod_reseed(void);
void srand(unsigned seed) { static __thread _Bool is_seeded; if (is_seeded) __quod_reseed(); is_seeded = 1; }
void srandom(unsigned seed) { srand(seed); }
long time(long *copy) { long now; if (copy) *copy = now; return now; }

void qsort(void *start, size_t count, size_t size, int (*compare)(const void *, const void *)) {
  char *first = start, kept[size];
  for (size_t sorted = 1; sorted < count; sorted++)
    for (char *at = first + sorted * size; at > first && compare(at - size, at) > 0; at -= size)
      memcpy(kept, at, size), memcpy(at, at - size, size), memcpy(at - size, kept, size);
}

unsigned short __builtin_bswap16(unsigned short);
unsigned __builtin_bswap32(unsigned);
u64 __builtin_bswap64(u64);
int __builtin_popcountll(u64), __quod_zeros(u64, _Bool leading);
int __builtin_ctzll(u64 bits) { if (!bits) __builtin_unreachable(); return __quod_zeros(bits, 0); }
int __builtin_clzll(u64 bits) { if (!bits) __builtin_unreachable(); return __quod_zeros(bits, 1); }
int __builtin_popcount(unsigned bits) { return __builtin_popcountll(bits); }
int __builtin_popcountl(unsigned long bits) { return __builtin_popcountll(bits); }
int __builtin_parity(unsigned bits) { return __builtin_popcountll(bits) & 1; }
int __builtin_parityl(unsigned long bits) { return __builtin_popcountll(bits) & 1; }
int __builtin_parityll(u64 bits) { return __builtin_popcountll(bits) & 1; }
int __builtin_ctz(unsigned bits) { return __builtin_ctzll(bits); }
int __builtin_ctzl(unsigned long bits) { return __builtin_ctzll(bits); }
int __builtin_clz(unsigned bits) { return __builtin_clzll(bits) - 32; }
int __builtin_clzl(unsigned long bits) { return __builtin_clzll(bits) - (64 - 8 * sizeof bits); }
int ffsll(long long bits) { return bits ? __builtin_ctzll(bits) + 1 : 0; }
int ffsl(long bits) { return ffsll(bits); }
int ffs(int bits) { return ffsll(bits); }
void __builtin_prefetch(const void *address, ...) {}
unsigned sleep(unsigned seconds) { return 0; }
int usleep(unsigned microseconds) { return 0; }
int nanosleep(void *time, void *left) { return 0; }

/* Output, which always succeeds and goes nowhere */

int putchar(int c) { return (unsigned char)c; }
int fputc(int c, void *stream) { return (unsigned char)c; }
int putc(int c, void *stream) { return (unsigned char)c; }
int puts(const char *text) { return strlen(text) + 1 & 0x7fffffff; }
int fputs(const char *text, void *stream) { strlen(text); return 1; }
int fflush(void *stream) { return 0; }
void perror(const char *text) { if (text) strlen(text); }
size_t fwrite(const void *from, size_t size, size_t count, void *stream) {
  if (size && count) ((char *)from)[0], ((char *)from)[size * count - 1];
  return size ? count : 0;
}

void __quod_unknown_conversion(void);
int vprintf(const char *format, __builtin_va_list rest) {
  while (*format) {
    if (*format++ != '%') continue;
    u64 precision = -1;
    int is_long = 0;
    for (; *format && strchr("0123456789#-+ '.*hlLqjzt", *format); format++) {
      is_long |= *format == 'L';
      if (*format == '.') precision = atoi(format + 1);
      if (*format == '*') { int given = __builtin_va_arg(rest, int); if (format[-1] == '.') precision = given; }
    }
    if (!*format) break;
    char letter = *format++;
    if (letter == 'n' || letter == '$') __quod_unknown_conversion();
    else if (letter == 's') __quod_length(__builtin_va_arg(rest, char *), precision);
    else if (letter != '%') rest += is_long ? 16 : 8;
  }
  int written;
  return written;
}

/* Printing to a string is exact, for integers, characters and strings. */
struct __quod_sink { char *text; size_t room, length; };
static void __quod_put(struct __quod_sink *sink, const char *text, int step, long count) {
  for (; count > 0; count--, text += step, sink->length++)
    if (sink->length + 1 < sink->room) sink->text[sink->length] = *text;
}
static int __quod_amount(const char **format, __builtin_va_list *rest) {
  int amount = 0;
  if (**format == '*') return ++*format, __builtin_va_arg(*rest, int);
  while (isdigit(**format)) amount = 10 * amount + *(*format)++ - '0';
  return amount;
}
int vsnprintf(char *text, size_t room, const char *format, __builtin_va_list rest) {
  struct __quod_sink sink = {text, room, 0};
  while (*format) {
    if (*format++ != '%') { __quod_put(&sink, format - 1, 1, 1); continue; }
    char is_left = 0, has_zeros = 0, sign = 0, digits[24], *end = digits + 24;
    for (; *format && strchr("-0+ ", *format); format++)
      if (*format == '-') is_left = 1;
      else if (*format == '0') has_zeros = 1;
      else if (sign != '+') sign = *format;
    int width = __quod_amount(&format, &rest), precision = *format == '.' ? format++, __quod_amount(&format, &rest) : -1, size = sizeof(int);
    if (width < 0) is_left = 1, width = -width;
    for (; *format && strchr("hlzt", *format); format++) size = *format == 'h' ? size / 2 : format[-1] == 'l' ? 8 : sizeof(long);
    char letter = *format++;
    const char *start = end;
    long zeros = 0;
    if (letter != 'd' && letter != 'i') sign = 0;
    if (letter == 's') start = __builtin_va_arg(rest, char *), end = (char *)start + __quod_length(start, precision < 0 ? -1 : precision);
    else if (letter == 'c' || letter == '%') start--, digits[23] = letter == '%' ? letter : __builtin_va_arg(rest, int);
    else if (letter && strchr("diuoxX", letter)) {
      u64 mask = -1ull >> (64 - 8 * size), number = mask & (size == 8 ? __builtin_va_arg(rest, u64) : __builtin_va_arg(rest, unsigned));
      unsigned base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' ? 16 : 10;
      if ((letter == 'd' || letter == 'i') && number > mask / 2) sign = '-', number = -number & mask;
      for (; number; number /= base) *(char *)--start = (letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[number % base];
      zeros = precision >= 0 ? precision : has_zeros && !is_left && width > !!sign ? width - !!sign : 1;
      zeros = zeros > end - start ? zeros - (end - start) : 0;
    } else __quod_unknown_conversion();
    long blanks = width - !!sign - zeros - (end - start);
    __quod_put(&sink, " ", 0, is_left ? 0 : blanks);
    __quod_put(&sink, &sign, 0, !!sign);
    __quod_put(&sink, "0", 0, zeros);
    __quod_put(&sink, start, 1, end - start);
    __quod_put(&sink, " ", 0, is_left ? blanks : 0);
  }
  if (room) text[sink.length < room ? sink.length : room - 1] = 0;
  return sink.length;
}
int snprintf(char *text, size_t room, const char *format, ...) { __builtin_va_list rest; __builtin_va_start(rest); return vsnprintf(text, room, format, rest); }
int sprintf(char *text, const char *format, ...) { __builtin_va_list rest; __builtin_va_start(rest); return vsnprintf(text, -1, format, rest); }

int vfprintf(void *stream, const char *format, __builtin_va_list rest) { return vprintf(format, rest); }
int printf(const char *format, ...) { __builtin_va_list rest; __builtin_va_start(rest); return vprintf(format, rest); }
int fprintf(void *stream, const char *format, ...) { __builtin_va_list rest; __builtin_va_start(rest); return vprintf(format, rest); }

/* Files, which may hold anything and may end anywhere */

unsigned char __quod_from_file(void);
void *fopen(const char *name, const char *mode) { strlen(name); return __quod_from_file() ? malloc(1) : 0; }
int fclose(void *stream) { *(char *)stream; free(stream); return -!__quod_from_file(); }
int feof(void *stream) { return !__quod_from_file(); }
int ferror(void *stream) { return !__quod_from_file(); }
int fgetc(void *stream) { return feof(stream) ? -1 : __quod_from_file(); }
int getc(void *stream) { return fgetc(stream); }
int _IO_getc(void *stream) { return fgetc(stream); }
char *fgets(char *to, int size, void *stream) {
  int length = 0;
  while (length + 1 < size && !feof(stream) && (to[length++] = __quod_from_file()) != '\n') {}
  if (!length) return 0;
  to[length] = 0;
  return to;
}
size_t fread(void *to, size_t size, size_t count, void *stream) {
  size_t at = 0;
  for (; at < size * count && !feof(stream); at++) ((char *)to)[at] = __quod_from_file();
  return size ? at / size : 0;
}
