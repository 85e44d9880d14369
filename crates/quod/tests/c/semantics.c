/* Each assertion is true under gcc, in both data models. Reaching the end is reported. */
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void reach_error(void);

struct flags { unsigned low : 3; int middle : 5; unsigned : 0; _Bool set : 1; uint64_t wide : 40; };
struct mixed { char tag; long long number; short rest[3]; };
struct __attribute__((packed)) tight { char tag; int number; };
#pragma pack(push, 2)
struct loose { char tag; int number; };
#pragma pack(pop)
struct nested { int first; union { float real; uint32_t bits; }; struct { char name[4]; } inner[2]; };
struct counted { int count; int items[]; };
typedef int byte_sized __attribute__((__mode__(__QI__)));
enum colour { RED, GREEN = 5, BLUE };

static int table[] = {[2] = 7, 8, [5 ... 6] = 9};
static const char *const words[] = {"one", "two"};
static int *cursor = &table[3];
static __thread int dollar$name = 4;
extern int renamed(void) __asm__("other_name");
static jmp_buf escape;

static void integers(void) {
  assert(-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4);
  assert((-1 < 0u) == 0 && (-1L < 0u) == (sizeof(long) == 8));
  assert((signed char)200 == -56 && (_Bool)256 == 1 && '\xff' == -1 && 'ab' == 0x6162);
  assert(sizeof 0x80000000 == 4 && sizeof 2147483648 == 8 && sizeof(byte_sized) == 1);
  unsigned char small = 250;
  small += 10;
  assert(small == 4 && small-- == 4 && --small == 2 && BLUE == 6 && dollar$name == 4);
  int sum;
  assert(__builtin_add_overflow(INT_MAX, small, &sum) && sum == INT_MIN + 1);
  assert(__builtin_popcount(0xf0f0) == 8 && __builtin_clz(small) == 30 && __builtin_bswap32(0x11223344) == 0x44332211);
  assert(_Generic(small + 1, int: 1, default: 2) == 1 && (0 ?: 3) == 3);
#ifdef __SIZEOF_INT128__
  __int128 big = (__int128)LLONG_MAX * small * 8;
  assert(big >> 64 == 7 && big / 16 == LLONG_MAX);
#endif
}

static void floats(void) {
  volatile double third = 1.0 / 3, zero = 0;
  assert((float)third != third && 0.1 + 0.2 != 0.3 && 0x1.8p1 == 3 && (int)-2.9 == -2);
  assert(isnan(zero / zero) && isinf(1 / zero) && signbit(-zero) && fpclassify(1e-310) == FP_SUBNORMAL);
  assert(fmod(17 + zero, 6) == 5 && remainder(17 + zero, 6) == -1 && round(2.5 + zero) == 3 && rint(2.5 + zero) == 2);
  assert(sqrtf(16 + zero) == 4 && fabs(-third) == third && fmax(zero / zero, 1) == 1 && floor(-third) == -1);
  union { long double real; unsigned char bytes[10]; } extended = {1.5L};
  assert(extended.bytes[7] == 0xc0 && extended.bytes[9] == 0x3f && extended.real + 0x1p-60L > 1.5);
}

static struct mixed doubled(struct mixed given) {
  given.number *= 2;
  return given;
}

static void records(void) {
  struct flags flags = {9, -3, 2, 1};
  assert(flags.low == 1 && flags.middle == -3 && flags.set && flags.low - 2 < 0 && (flags.middle = 17) == -15);
  assert(sizeof(struct mixed) == (sizeof(long) == 8 ? 24 : 20) && sizeof(struct tight) == 5 && sizeof(struct loose) == 6);
  struct nested nested = {1, {.real = 1}, "abc", {"de"}};
  assert(nested.bits == 0x3f800000 && nested.inner[1].name[1] == 'e' && offsetof(struct nested, inner[1].name) == 12);
  struct mixed one = {.number = 21, {1, 2}}, other = doubled(one);
  assert(one.number == 21 && other.number == 42 && other.rest[1] == 2 && doubled(other).rest[2] == 0);
  struct counted *counted = malloc(sizeof *counted + 2 * sizeof(int));
  counted->items[1] = ((int[]){4, 5})[1];
  counted = realloc(counted, 64);
  assert(counted->items[1] == 5);
  free(counted);
}

static int descending(const void *one, const void *other) { return *(const int *)other - *(const int *)one; }

static void pointers(int rows) {
  assert(sizeof table == 7 * sizeof(int) && *cursor == 8 && cursor - table == 3 && 6[table] == 9 && words[1][2] == 'o');
  assert(*(int *)((uintptr_t)cursor - sizeof(int)) == 7 && ((uintptr_t)cursor & 3) == 0);
  int grid[rows][rows + 1];
  grid[1][2] = 5;
  assert(sizeof grid == 6 * sizeof(int) && *(&grid[0][0] + 5) == 5);
  int *copy;
  for (size_t at = 0; at < sizeof copy; at++) ((char *)&copy)[at] = ((char *)&cursor)[at];
  qsort(table, 7, sizeof *table, descending);
  assert(*copy == 7 && table[0] == 9);
  char text[12] = "ab";
  assert(strcmp(strcat(text, "cd"), "abcd") == 0 && strlen(text) == 4 && strchr(text, 'c') == text + 2 && toupper(*text) == 'A');
  memmove(text + 1, text, 5);
  assert(memcmp(text, "aabcd", 6) == 0 && atoi(" -42x") == -42 && L"é"[0] == 0xe9 && sizeof "é" == 3);
  printf(rows ? "%.*s%Lf%s" : "", 0, text, 0.0L, "\n");
}

static long total(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long sum = va_arg(rest, struct mixed).number + va_arg(rest, double);
  while (count--) sum += va_arg(rest, int);
  va_end(rest);
  return sum;
}

static int old_style(a, b) char a; double b; { return a + b; }
static void descend(int depth) { int local[2] = {depth}; if (local[0] == 3) longjmp(escape, 7); descend(depth + 1); }

static int bumped(int *number) { return ++*number; }

static void control(void) {
  int shared = 1;
  shared += bumped(&shared);
  assert(shared == 4);
  assert(total(2, (struct mixed){0, 10}, 1.5f, (char)3, 4) == 18 && old_style(257, 2.0) == 3);
  int rounds = 2, steps = 0;
  switch (rounds) {
    do {
      case 0 ... 1: steps += 10;
      default: steps++;
    } while (rounds--);
  }
  assert(steps == 23 && ({ typeof(steps) twice = 2 * steps; twice + 1; }) == 47);
  goto inside;
  for (int counter = 5;; counter++) { int kept[1]; inside: kept[0] = counter = 1; if (kept[0]) break; }
  volatile int tries = 0;
  switch (setjmp(escape)) {
    case 0: tries++; descend(0); assert(0);
    case 7: assert(tries == 1); break;
    default: assert(0);
  }
  unsigned far = 0;
  while (far < 3000001) far += 3;
  assert(far == 3000003);
}

int main(void) {
  void (*parts[])(void) = {integers, floats, records, &control};
  for (unsigned part = 0; part < 4; part++) (*parts[part])();
  pointers(2);
  reach_error();
}
