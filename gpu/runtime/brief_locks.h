// Sleeping on a lock and being woken takes far longer than most locks are held, and much of a small
// frame's time. So a thread that finds such a lock taken tries again for a moment first.
#pragma once

#include <pthread.h>

#include <mutex>

namespace j2kcuda {

// Must come before the mutex's first use.
inline void spin_before_sleeping([[maybe_unused]] std::mutex& mutex) {
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
  *mutex.native_handle() = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
#endif
}

}  // namespace j2kcuda
