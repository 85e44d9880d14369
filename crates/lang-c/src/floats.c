/* The functions on floats. This is read once for each format: REAL is its type, _F the suffix of its
   names and LEAST its least normal number. */
REAL fabs_F(REAL), sqrt_F(REAL), floor_F(REAL), ceil_F(REAL), trunc_F(REAL), round_F(REAL), rint_F(REAL), nearbyint_F(REAL);
REAL copysign_F(REAL, REAL), remainder_F(REAL, REAL), fma_F(REAL, REAL, REAL);
REAL fmin_F(REAL, REAL), fmax_F(REAL, REAL), fmod_F(REAL, REAL);
int __quod_signbit_F(REAL);

REAL __builtin_inf_F(void) { return (REAL)1 / 0; }
REAL __builtin_huge_val_F(void) { return (REAL)1 / 0; }
REAL nan_F(const char *payload) { return (REAL)0 / 0; }

int __quod_isnan_F(REAL x) { return x != x; }
int __quod_isinf_F(REAL x) { return (x == (REAL)1 / 0) - (x == (REAL)-1 / 0); }
int __quod_isinf_sign_F(REAL x) { return __quod_isinf_F(x); }
int __quod_isfinite_F(REAL x) { return fabs_F(x) < (REAL)1 / 0; }
int __quod_isnormal_F(REAL x) { return __quod_isfinite_F(x) & fabs_F(x) >= LEAST; }
int __quod_fpclassify_F(int undefined, int infinite, int normal, int subnormal, int zero, REAL x) {
  return x != x ? undefined : __quod_isinf_F(x) ? infinite : __quod_isnormal_F(x) ? normal : x != 0 ? subnormal : zero;
}
int isnan_F(REAL x) { return x != x; }
int __isnan_F(REAL x) { return x != x; }
int isinf_F(REAL x) { return __quod_isinf_F(x); }
int __isinf_F(REAL x) { return __quod_isinf_F(x); }
int finite_F(REAL x) { return __quod_isfinite_F(x); }
int __finite_F(REAL x) { return __quod_isfinite_F(x); }
int __signbit_F(REAL x) { return __quod_signbit_F(x); }
int __fpclassify_F(REAL x) { return __quod_fpclassify_F(0, 1, 4, 3, 2, x); }

REAL fdim_F(REAL x, REAL y) { return x <= y ? 0 : x - y; }
REAL modf_F(REAL x, REAL *whole) { *whole = trunc_F(x); return copysign_F(__quod_isinf_F(x) ? 0 : x - *whole, x); }
long lround_F(REAL x) { return round_F(x); }
long lrint_F(REAL x) { return rint_F(x); }
long long llround_F(REAL x) { return round_F(x); }
long long llrint_F(REAL x) { return rint_F(x); }
