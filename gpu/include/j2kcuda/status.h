// How a j2kcuda call ended.
#pragma once

#include <stdexcept>
#include <string>

namespace j2kcuda {

enum class StatusCode {
  kOk,
  kDamaged,        // The picture was written, but part of its data was cut or corrupt.
  kInvalid,        // The headers are unreadable or break the standard.
  kUnsupported,    // A legal feature outside Part 1 and Part 15, or beyond 32-bit arithmetic.
  kTooLarge,       // Past a documented limit.
  kBadArgument,    // The request does not fit the picture or the destination.
  kNoGpu,          // No usable device or driver, or a build without CUDA.
  kOutOfMemory,    // Device or host memory ran out.
  kDeviceFailure,  // A CUDA call failed.
  kCancelled,      // Withdrawn before it was decoded.
};

struct Status {
  StatusCode code = StatusCode::kOk;
  std::string message;  // Names the cause and the place; empty for kOk.

  [[nodiscard]] bool ok() const { return code == StatusCode::kOk; }
  // Whether every requested sample was written.
  [[nodiscard]] bool has_picture() const { return ok() || code == StatusCode::kDamaged; }
};

// Thrown by calls that have no Status to return.
class Error : public std::runtime_error {
 public:
  Error(StatusCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] StatusCode code() const { return code_; }
  [[nodiscard]] Status status() const { return {code_, what()}; }

 private:
  StatusCode code_;
};

}  // namespace j2kcuda
