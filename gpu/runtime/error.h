// Builds messages and throws Error.
#pragma once

#include <j2kcuda/status.h>

#include <cstdint>
#include <new>
#include <sstream>
#include <string>
#include <type_traits>

namespace j2kcuda {

// Prints as upper-case hexadecimal, the way the standard writes markers.
struct Hex {
  uint32_t value;
};

inline std::ostream& operator<<(std::ostream& out, Hex hex) {
  return out << std::hex << std::uppercase << hex.value << std::dec;
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  const auto print = [&out]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, uint8_t>) {
      out << unsigned{part};
    } else {
      out << part;
    }
  };
  (print(parts), ...);
  return out.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(StatusCode code, const Parts&... parts) {
  throw Error(code, concat(parts...));
}

// Runs `work` and returns what it threw, if anything, as a status.
template <class Work>
Status guarded(Work&& work) {
  try {
    work();
    return {};
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return {StatusCode::kOutOfMemory, "out of host memory"};
  }
}

}  // namespace j2kcuda
