#include <sanitizer/common_interface_defs.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "runtime/simt.cuh"

#ifdef J2KCUDA_NO_ADDRESS_SANITIZER
extern "C" void __sanitizer_start_switch_fiber(void**, const void*, size_t) {}
extern "C" void __sanitizer_finish_switch_fiber(void*, const void**, size_t*) {}
#endif

namespace j2kcuda {
namespace {

constexpr size_t kStackBytes = size_t{128} << 10;
constexpr uint32_t kMostThreads = 1024;
constexpr uint32_t kMostRows = 65535;
constexpr uint32_t kMostSharedBytes = 48 << 10;
constexpr uint32_t kPoison = 0xDEADBEEF;

[[noreturn]] void abort_because(const char* reason) {
  std::fprintf(stderr, "kernel emulation: %s\n", reason);
  std::abort();
}

enum class Stop { kWarpBarrier, kBlockBarrier, kEnded };

// One thread of a block. It is kept from block to block, since making stacks is slow.
class Fiber {
 public:
  Fiber() : stack_(kStackBytes) {
    boost::context::stack_context stack{kStackBytes, stack_.data() + kStackBytes};
    self_ = {std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack), OwnedElsewhere(),
             [this](boost::context::fiber&& scheduler) { return serve(std::move(scheduler)); }};
  }
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() {
    work = nullptr;
    resume();
  }

  void resume() {
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, stack_.data(), stack_.size());
    self_ = std::move(self_).resume();
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  }

  void stop(Stop reason) {
    stopped = reason;
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, scheduler_stack_, scheduler_stack_bytes_);
    scheduler_ = std::move(scheduler_).resume();
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
  }

  const std::function<void()>* work = nullptr;
  Stop stopped = Stop::kEnded;

 private:
  struct OwnedElsewhere {
    void deallocate(boost::context::stack_context&) {}
  };

  boost::context::fiber serve(boost::context::fiber&& scheduler) {
    __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack_, &scheduler_stack_bytes_);
    scheduler_ = std::move(scheduler);
    while (work != nullptr) {
      (*work)();
      stop(Stop::kEnded);
    }
    __sanitizer_start_switch_fiber(nullptr, scheduler_stack_, scheduler_stack_bytes_);
    return std::move(scheduler_);
  }

  std::vector<char> stack_;
  boost::context::fiber self_;
  boost::context::fiber scheduler_;
  const void* scheduler_stack_ = nullptr;
  size_t scheduler_stack_bytes_ = 0;
};

class BlockRunner {
 public:
  void run(LaunchShape shape, const std::function<void()>& thread) {
    while (fibers_.size() < shape.threads) fibers_.push_back(std::make_unique<Fiber>());
    shared_ = std::vector<uint32_t>(shape.shared_bytes / 4, kPoison);
    for (uint32_t t = 0; t < shape.threads; ++t) {
      fibers_[t]->work = &thread;
      fibers_[t]->stopped = Stop::kBlockBarrier;
    }
    for (bool waiting = true; waiting;) {
      waiting = false;
      for (uint32_t first = 0; first < shape.threads; first += kWarpSize) waiting |= run_warp(first);
    }
  }

  const uint32_t* exchange(uint32_t value) {
    giving_[threadIdx.x % kWarpSize] = value;
    current().stop(Stop::kWarpBarrier);
    return given_.data();
  }

  Fiber& current() { return *fibers_[threadIdx.x]; }
  uint32_t* shared() { return shared_.data(); }

 private:
  // Runs to the warp's end or its next block barrier, and says whether it was a barrier.
  bool run_warp(uint32_t first) {
    for (;;) {
      given_ = std::exchange(giving_, {});
      bool at_warp_barrier = false;
      bool at_block_barrier = false;
      // The order alternates, so that a missing barrier between two lanes shows.
      backwards_ = !backwards_;
      for (uint32_t i = 0; i < kWarpSize; ++i) {
        threadIdx.x = first + (backwards_ ? kWarpSize - 1 - i : i);
        if (current().stopped != Stop::kEnded) current().resume();
        at_warp_barrier |= current().stopped == Stop::kWarpBarrier;
        at_block_barrier |= current().stopped == Stop::kBlockBarrier;
      }
      if (at_warp_barrier && at_block_barrier) abort_because("a warp's lanes wait at different barriers");
      if (!at_warp_barrier) return at_block_barrier;
    }
  }

  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<uint32_t> shared_;
  std::array<uint32_t, kWarpSize> giving_{};
  std::array<uint32_t, kWarpSize> given_{};
  bool backwards_ = false;
};

thread_local BlockRunner runner;

}  // namespace

void simt::run_grid(LaunchShape shape, const std::function<void()>& thread) {
  if (shape.threads % kWarpSize != 0 || shape.threads > kMostThreads || shape.blocks_y > kMostRows ||
      shape.shared_bytes > kMostSharedBytes) {
    abort_because("the launch's shape is not allowed");
  }
  blockDim = {shape.threads, 1};
  for (blockIdx.y = 0; blockIdx.y < shape.blocks_y; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < shape.blocks_x; ++blockIdx.x) runner.run(shape, thread);
  }
}

const uint32_t* simt::exchange(uint32_t value) { return runner.exchange(value); }
void sync_block() { runner.current().stop(Stop::kBlockBarrier); }
uint32_t* dynamic_shared_memory() { return runner.shared(); }

}  // namespace j2kcuda
