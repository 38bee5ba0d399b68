// Work without the GIL, and what may end it early.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "arrays/array.h"

namespace j2kcuda::python {

namespace nb = nanobind;

// A daemon thread that takes the GIL back while Python ends is killed in the midst of C++, which aborts the
// process. So such threads' calls are ended before that, with SystemExit.
inline std::atomic<int> calls_without_gil = 0;
inline std::atomic<std::thread::id> exiting_thread;

inline bool must_exit() {
  return exiting_thread != std::thread::id() && exiting_thread != std::this_thread::get_id();
}

inline void end_other_calls() {
  exiting_thread = std::this_thread::get_id();
  const nb::gil_scoped_release released;
  while (calls_without_gil > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

inline void raise_if_exiting() {
  if (!must_exit()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nb::python_error();
}

template <class Work>
auto without_gil(Work work) {
  raise_if_exiting();
  ++calls_without_gil;
  const std::shared_ptr<void> counted(nullptr, [](void*) { --calls_without_gil; });
  auto result = [&] {
    const nb::gil_scoped_release released;
    return work();
  }();
  raise_if_exiting();
  return result;
}

// Lets Ctrl-C end a call that has released the GIL.
class Signals {
 public:
  arrays::Interrupt interrupt() {
    return [this] {
      if (must_exit()) return true;
      if (error_ || std::chrono::steady_clock::now() < next_look_) return error_.has_value();
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) error_.emplace();
      next_look_ = std::chrono::steady_clock::now() + kPeriod;
      return error_.has_value();
    };
  }

  void raise() {
    if (!error_) return;
    error_->restore();
    throw nb::python_error();
  }

 private:
  static constexpr std::chrono::milliseconds kPeriod{200};

  std::chrono::steady_clock::time_point next_look_ = std::chrono::steady_clock::now() + kPeriod;
  std::optional<nb::python_error> error_;
};

}  // namespace j2kcuda::python
