/* A server starts a thread for each request, with no limit. At most one of them may use the printer. */
#include <assert.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int printing;
static unsigned served;

static void *serve(void *request) {
  pthread_mutex_lock(&lock);
  printing++;
  assert(printing == 1);
  printing--;
  served++;
  pthread_mutex_unlock(&lock);
  return 0;
}

int main(void) {
  for (;;) {
    pthread_t thread;
    pthread_create(&thread, 0, serve, 0);
    pthread_detach(thread);
  }
}
