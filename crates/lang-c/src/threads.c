
/* Threads of POSIX and C11, on atomic sections that may first wait for a word. Their objects are used as
   arrays of such words, whatever the user's headers declare. */

void __VERIFIER_atomic_begin(void), __VERIFIER_atomic_end(void);
void __quod_await_zero(int *), __quod_await_nonzero(int *), __quod_await_thread(unsigned), __quod_finish(void);
unsigned __quod_spawn(void *(*)(void *), void *), __quod_identify(void);
void __quod_start_locals(void), __quod_end_keys(void);
_Bool __quod_parks(void), __quod_keeps_results(void), __quod_choose(void), __quod_wakes(void);

enum { __QUOD_EPERM = 1, __QUOD_EAGAIN = 11, __QUOD_EBUSY = 16, __QUOD_EDEADLK = 35, __QUOD_ETIMEDOUT = 110 };

static void *__quod_results[1 << 20];

unsigned long pthread_self(void) { return __quod_identify() + 1; }
int pthread_equal(unsigned long one, unsigned long other) { return one == other; }
int pthread_detach(unsigned long thread) { return 0; }

void __quod_exit(void *result) {
  __quod_end_keys();
  if (__quod_keeps_results() && result) __quod_results[__quod_identify()] = result;
  __quod_finish();
}

void __quod_thread(void *(*start)(void *), void *argument) {
  __quod_start_locals();
  __quod_exit(start(argument));
}

int __quod_create(unsigned long *thread, void *(*start)(void *), void *argument) {
  __VERIFIER_atomic_begin();
  *thread = __quod_spawn(start, argument) + 1;
  __VERIFIER_atomic_end();
  return 0;
}

void *__quod_join(unsigned long thread) {
  __quod_await_thread(thread - 1);
  return __quod_keeps_results() ? __quod_results[thread - 1] : 0;
}

int pthread_create(void *thread, void *attributes, void *(*start)(void *), void *argument) { return __quod_create(thread, start, argument); }
void pthread_exit(void *result) { __quod_exit(result); }
int pthread_join(unsigned long thread, void **result) {
  void *given = __quod_join(thread);
  if (result) *result = given;
  return 0;
}
int pthread_attr_init(void *attributes) { return 0; }
int pthread_attr_destroy(void *attributes) { return 0; }
int pthread_attr_setdetachstate(void *attributes, int state) { return 0; }
int pthread_attr_setstacksize(void *attributes, size_t size) { return 0; }
int pthread_attr_setscope(void *attributes, int scope) { return 0; }
int pthread_yield(void) { return 0; }
int sched_yield(void) { return 0; }

/* Mutexes. The kind is where glibc's static initialisers put it. */

enum { __QUOD_LOCKED, __QUOD_DEPTH, __QUOD_OWNER, __QUOD_KIND = sizeof(long) == 8 ? 4 : 3 };
enum { __QUOD_RECURSIVE = 1, __QUOD_CHECKING };

int pthread_mutexattr_init(int *attributes) { return *attributes = 0; }
int pthread_mutexattr_destroy(int *attributes) { return 0; }
int pthread_mutexattr_settype(int *attributes, int kind) { *attributes = kind; return 0; }
int pthread_mutex_destroy(int *mutex) { return 0; }
int pthread_mutex_init(int *mutex, int *attributes) {
  mutex[__QUOD_LOCKED] = mutex[__QUOD_DEPTH] = mutex[__QUOD_OWNER] = 0;
  mutex[__QUOD_KIND] = attributes ? *attributes : 0;
  return 0;
}

static _Bool __quod_has_owner(int kind) { return kind == __QUOD_RECURSIVE || kind == __QUOD_CHECKING; }

int __quod_lock(int *mutex, _Bool waits) {
  int kind = mutex[__QUOD_KIND];
  if (__quod_has_owner(kind)) {
    __VERIFIER_atomic_begin();
    _Bool is_own = mutex[__QUOD_OWNER] == __quod_identify() + 1;
    if (is_own && kind == __QUOD_RECURSIVE) mutex[__QUOD_DEPTH]++;
    __VERIFIER_atomic_end();
    if (is_own) return kind == __QUOD_RECURSIVE ? 0 : waits ? __QUOD_EDEADLK : __QUOD_EBUSY;
  }
  if (waits) __quod_await_zero(mutex);
  else __VERIFIER_atomic_begin();
  _Bool is_busy = !waits && mutex[__QUOD_LOCKED];
  if (!is_busy) mutex[__QUOD_LOCKED] = 1;
  if (!is_busy && __quod_has_owner(kind)) mutex[__QUOD_OWNER] = __quod_identify() + 1;
  __VERIFIER_atomic_end();
  return is_busy * __QUOD_EBUSY;
}

int __quod_unlock(int *mutex) {
  int error = 0;
  __VERIFIER_atomic_begin();
  if (!__quod_has_owner(mutex[__QUOD_KIND])) mutex[__QUOD_LOCKED] = 0;
  else if (mutex[__QUOD_OWNER] != __quod_identify() + 1) error = __QUOD_EPERM;
  else if (mutex[__QUOD_DEPTH]) mutex[__QUOD_DEPTH]--;
  else mutex[__QUOD_LOCKED] = mutex[__QUOD_OWNER] = 0;
  __VERIFIER_atomic_end();
  return error;
}

int pthread_mutex_lock(int *mutex) { return __quod_lock(mutex, 1); }
int pthread_mutex_trylock(int *mutex) { return __quod_lock(mutex, 0); }
int pthread_mutex_timedlock(int *mutex, void *until) { return __quod_lock(mutex, 0) ? __QUOD_ETIMEDOUT : 0; }
int pthread_mutex_unlock(int *mutex) { return __quod_unlock(mutex); }

int pthread_spin_init(int *lock, int shared) { return *lock = 0; }
int pthread_spin_destroy(int *lock) { return 0; }
int pthread_spin_lock(int *lock) { __quod_await_zero(lock); *lock = 1; __VERIFIER_atomic_end(); return 0; }
int pthread_spin_trylock(int *lock) { return __atomic_exchange_n(lock, 1, 0) ? __QUOD_EBUSY : 0; }
int pthread_spin_unlock(int *lock) { __atomic_store_n(lock, 0, 0); return 0; }

/* Read-write locks: whether a writer holds it, and how many do. */

static int __quod_share(int *lock, _Bool writes, _Bool waits) {
  if (waits) __quod_await_zero(lock + writes);
  else __VERIFIER_atomic_begin();
  _Bool is_busy = !waits && lock[writes];
  if (!is_busy) lock[0] = writes, lock[1]++;
  __VERIFIER_atomic_end();
  return is_busy * __QUOD_EBUSY;
}

int pthread_rwlock_init(int *lock, void *attributes) { return lock[0] = lock[1] = 0; }
int pthread_rwlock_destroy(int *lock) { return 0; }
int pthread_rwlock_rdlock(int *lock) { return __quod_share(lock, 0, 1); }
int pthread_rwlock_wrlock(int *lock) { return __quod_share(lock, 1, 1); }
int pthread_rwlock_tryrdlock(int *lock) { return __quod_share(lock, 0, 0); }
int pthread_rwlock_trywrlock(int *lock) { return __quod_share(lock, 1, 0); }
int pthread_rwlock_unlock(int *lock) { __VERIFIER_atomic_begin(); lock[0] = 0, lock[1]--; __VERIFIER_atomic_end(); return 0; }

/* Conditions. A wait may end without a signal, so who is asleep matters only to deadlock. */

struct __quod_sleeper { int is_asleep; struct __quod_sleeper *next; };

static void __quod_sleep(struct __quod_sleeper **sleepers, int *mutex) {
  struct __quod_sleeper own;
  __VERIFIER_atomic_begin();
  own.is_asleep = 1, own.next = *sleepers, *sleepers = &own;
  __quod_unlock(mutex);
  __VERIFIER_atomic_end();
  __quod_await_zero(&own.is_asleep);
  __VERIFIER_atomic_end();
}

int __quod_wake(struct __quod_sleeper **sleepers, _Bool all) {
  if (!__quod_parks()) return 0;
  __VERIFIER_atomic_begin();
  while (!all && *sleepers && (*sleepers)->next && __quod_choose()) sleepers = &(*sleepers)->next;
  for (_Bool goes_on = 1; goes_on && *sleepers; goes_on = all) (*sleepers)->is_asleep = 0, *sleepers = (*sleepers)->next;
  __VERIFIER_atomic_end();
  return 0;
}

int pthread_condattr_init(void *attributes) { return 0; }
int pthread_condattr_destroy(void *attributes) { return 0; }
int pthread_condattr_setclock(void *attributes, int clock) { return 0; }
int pthread_cond_init(void **condition, void *attributes) { *condition = 0; return 0; }
int pthread_cond_destroy(void *condition) { return 0; }
int pthread_cond_wait(void *condition, int *mutex) {
  if (__quod_parks() && !__quod_wakes()) __quod_sleep(condition, mutex);
  else __quod_unlock(mutex);
  return __quod_lock(mutex, 1);
}
int pthread_cond_timedwait(void *condition, int *mutex, void *until) {
  __quod_unlock(mutex);
  __quod_lock(mutex, 1);
  return __quod_choose() ? __QUOD_ETIMEDOUT : 0;
}
int pthread_cond_signal(void *condition) { return __quod_wake(condition, 0); }
int pthread_cond_broadcast(void *condition) { return __quod_wake(condition, 1); }

/* Barriers: how many threads meet, how many have come, and whether the round is odd. */

int pthread_barrier_init(int *barrier, void *attributes, int count) { barrier[0] = count; return barrier[1] = barrier[2] = 0; }
int pthread_barrier_destroy(int *barrier) { return 0; }
int pthread_barrier_wait(int *barrier) {
  __VERIFIER_atomic_begin();
  _Bool is_odd = barrier[2], is_last = ++barrier[1] == barrier[0];
  if (is_last) barrier[1] = 0, barrier[2] = !is_odd;
  __VERIFIER_atomic_end();
  if (is_last) return -1;
  if (is_odd) __quod_await_zero(barrier + 2);
  else __quod_await_nonzero(barrier + 2);
  __VERIFIER_atomic_end();
  return 0;
}

/* Semaphores */

int sem_init(int *semaphore, int shared, int count) { *semaphore = count; return 0; }
int sem_destroy(int *semaphore) { return 0; }
int sem_post(int *semaphore) { __atomic_fetch_add(semaphore, 1, 0); return 0; }
int sem_wait(int *semaphore) { __quod_await_nonzero(semaphore); --*semaphore; __VERIFIER_atomic_end(); return 0; }
int sem_getvalue(int *semaphore, int *count) { *count = __atomic_load_n(semaphore, 0); return 0; }
int sem_trywait(int *semaphore) {
  __VERIFIER_atomic_begin();
  _Bool is_free = *semaphore;
  *semaphore -= is_free;
  __VERIFIER_atomic_end();
  if (!is_free) *__errno_location() = __QUOD_EAGAIN;
  return is_free - 1;
}

/* Once. All calls share one lock. */

int pthread_once(int *control, void (*work)(void)) {
  static int lock[5] = {[__QUOD_KIND] = __QUOD_RECURSIVE};
  __quod_lock(lock, 1);
  if (!*control) *control = 1, work();
  return __quod_unlock(lock);
}

/* Data for each thread */

static unsigned __quod_keys;
static void (*__quod_destructors[1024])(void *);
static _Thread_local void *__quod_values[1024];

int __quod_key(unsigned *key, void (*destructor)(void *)) {
  __VERIFIER_atomic_begin();
  unsigned own = __quod_keys;
  if (own < 1024) __quod_destructors[__quod_keys++] = destructor;
  __VERIFIER_atomic_end();
  *key = own;
  return own < 1024 ? 0 : __QUOD_EAGAIN;
}

void __quod_destroy_values(void) {
  for (int round = 0, goes_on = 1; goes_on && round < 4; round++) {
    goes_on = 0;
    for (unsigned key = 0, count = __atomic_load_n(&__quod_keys, 0); key < count; key++) {
      void *value = __quod_values[key];
      void (*destructor)(void *) = value ? __atomic_load_n(&__quod_destructors[key], 0) : 0;
      if (destructor) __quod_values[key] = 0, goes_on = 1, destructor(value);
    }
  }
}

int pthread_key_create(unsigned *key, void (*destructor)(void *)) { return __quod_key(key, destructor); }
int pthread_key_delete(unsigned key) { __atomic_store_n(&__quod_destructors[key], 0, 0); return 0; }
void *pthread_getspecific(unsigned key) { return __quod_values[key]; }
int pthread_setspecific(unsigned key, void *value) { __quod_values[key] = value; return 0; }

/* C11's names, with glibc's numbers */

int thrd_create(void *thread, void *(*start)(void *), void *argument) { return __quod_create(thread, start, argument); }
void thrd_exit(int result) { __quod_exit((void *)(long)result); }
int thrd_join(unsigned long thread, int *result) {
  void *given = __quod_join(thread);
  if (result) *result = (long)given;
  return 0;
}
unsigned long thrd_current(void) { return pthread_self(); }
int thrd_equal(unsigned long one, unsigned long other) { return one == other; }
int thrd_detach(unsigned long thread) { return 0; }
int thrd_sleep(void *time, void *left) { return 0; }
void thrd_yield(void) {}
int mtx_init(int *mutex, int kind) { kind &= __QUOD_RECURSIVE; return pthread_mutex_init(mutex, &kind); }
int mtx_lock(int *mutex) { return __quod_lock(mutex, 1); }
int mtx_trylock(int *mutex) { return __quod_lock(mutex, 0) != 0; }
int mtx_unlock(int *mutex) { return __quod_unlock(mutex) ? 2 : 0; }
void mtx_destroy(int *mutex) {}
int cnd_init(void *condition) { return pthread_cond_init(condition, 0); }
int cnd_wait(void *condition, int *mutex) { return pthread_cond_wait(condition, mutex); }
int cnd_timedwait(void *condition, int *mutex, void *until) { return pthread_cond_timedwait(condition, mutex, until) ? 4 : 0; }
int cnd_signal(void *condition) { return __quod_wake(condition, 0); }
int cnd_broadcast(void *condition) { return __quod_wake(condition, 1); }
void cnd_destroy(void *condition) {}
void call_once(int *control, void (*work)(void)) { pthread_once(control, work); }
int tss_create(unsigned *key, void (*destructor)(void *)) { return __quod_key(key, destructor) ? 2 : 0; }
void tss_delete(unsigned key) { pthread_key_delete(key); }
void *tss_get(unsigned key) { return pthread_getspecific(key); }
int tss_set(unsigned key, void *value) { return pthread_setspecific(key, value); }
