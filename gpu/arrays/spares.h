// Objects that are costly to make and serve one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace j2kcuda::arrays {

template <class T>
class Spares {
 public:
  using Lease = std::unique_ptr<T, std::function<void(T*)>>;

  // Makes one of the arguments if none is spare. It becomes spare again when the lease ends.
  template <class... Arguments>
  Lease take(const Arguments&... arguments) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<T> taken = spare_.empty() ? nullptr : std::move(spare_.back());
    if (taken) spare_.pop_back();
    lock.unlock();
    return {taken ? taken.release() : new T(arguments...), [this](T* used) {
              const std::lock_guard later(mutex_);
              spare_.emplace_back(used);
            }};
  }

  void clear() {
    std::vector<std::unique_ptr<T>> unwanted;
    const std::lock_guard lock(mutex_);
    unwanted.swap(spare_);
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> spare_;
};

}  // namespace j2kcuda::arrays
