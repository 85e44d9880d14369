/* Coins move from one purse to the other, and none is lost. */
#include <assert.h>

extern int __VERIFIER_nondet_int(void);

int main(void) {
  int total = __VERIFIER_nondet_int();
  if (total < 0) return 1;
  int left = total, right = 0;
  while (left > 0) {
    left--;
    right++;
  }
  assert(right == total);
  return 0;
}
