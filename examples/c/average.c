/* Binary search, with the classic fault: the sum of the bounds can overflow. */
extern int __VERIFIER_nondet_int(void);

static int square_root(int square, int high) {
  int low = 0;
  while (low < high) {
    int middle = (low + high + 1) / 2;
    if (middle <= square / middle) low = middle;
    else high = middle - 1;
  }
  return low;
}

int main(void) {
  int square = __VERIFIER_nondet_int();
  if (square < 0) return 1;
  return square_root(square, square);
}
