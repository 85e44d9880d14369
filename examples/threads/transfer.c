/* Two clerks move money between two accounts. Each locks the account that pays first. */
#include <pthread.h>

struct account { pthread_mutex_t lock; int balance; };
static struct account alice = {PTHREAD_MUTEX_INITIALIZER, 50}, bob = {PTHREAD_MUTEX_INITIALIZER, 50};

static void transfer(struct account *from, struct account *to) {
  pthread_mutex_lock(&from->lock);
  pthread_mutex_lock(&to->lock);
  from->balance -= 10;
  to->balance += 10;
  pthread_mutex_unlock(&to->lock);
  pthread_mutex_unlock(&from->lock);
}

static void *clerk(void *unused) {
  transfer(&bob, &alice);
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, clerk, 0);
  transfer(&alice, &bob);
  pthread_join(other, 0);
}
