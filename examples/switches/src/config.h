! The order of the scheme.
#ifdef SW_DRAG1
#define ORDER 2
#else
#define ORDER 1
#endif
