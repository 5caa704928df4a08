// C11 threads on top of POSIX threads. librdkafka uses the former, and glibc implements them out of
// ThreadSanitizer's sight: such a thread crashes at its first allocation, and its locks order nothing.
// These definitions take glibc's place in that build alone. They rely on both kinds sharing a layout.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <memory>

namespace {

struct ThreadStart {
  thrd_start_t function;
  void* argument;
};

void* RunThread(void* given) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(given));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a POSIX thread can only return a pointer.
  return reinterpret_cast<void*>(static_cast<intptr_t>(start->function(start->argument)));
}

int AsC11(int error) { return error == 0 ? thrd_success : error == ETIMEDOUT ? thrd_timedout : thrd_error; }

pthread_mutex_t* AsPosix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* AsPosix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

}  // namespace

extern "C" {

int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  auto* start = new ThreadStart{function, argument};
  const int error = pthread_create(thread, nullptr, RunThread, start);
  if (error != 0) delete start;
  return AsC11(error);
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<intptr_t>(returned));
  return AsC11(error);
}

void call_once(once_flag* flag, void (*function)()) {
  pthread_once(reinterpret_cast<pthread_once_t*>(flag), function);
}

int mtx_init(mtx_t* mutex, int type) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  if ((type & mtx_recursive) != 0) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  return AsC11(pthread_mutex_init(AsPosix(mutex), &attributes));
}

int mtx_lock(mtx_t* mutex) { return AsC11(pthread_mutex_lock(AsPosix(mutex))); }
int mtx_unlock(mtx_t* mutex) { return AsC11(pthread_mutex_unlock(AsPosix(mutex))); }
void mtx_destroy(mtx_t* mutex) { pthread_mutex_destroy(AsPosix(mutex)); }

int cnd_init(cnd_t* condition) { return AsC11(pthread_cond_init(AsPosix(condition), nullptr)); }
int cnd_signal(cnd_t* condition) { return AsC11(pthread_cond_signal(AsPosix(condition))); }
int cnd_broadcast(cnd_t* condition) { return AsC11(pthread_cond_broadcast(AsPosix(condition))); }
void cnd_destroy(cnd_t* condition) { pthread_cond_destroy(AsPosix(condition)); }

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return AsC11(pthread_cond_wait(AsPosix(condition), AsPosix(mutex)));
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* until) {
  return AsC11(pthread_cond_timedwait(AsPosix(condition), AsPosix(mutex), until));
}

}  // extern "C"
