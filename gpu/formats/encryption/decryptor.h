// Decrypts and checks the frames of one track (SMPTE ST 429-6, and Interop's forerunner of it).
#pragma once

#include <atomic>

#include "formats/encryption/keys.h"
#include "formats/mxf/track.h"

namespace j2kcuda::encryption {

constexpr StatusCode kWrongKey = StatusCode::kBadArgument;

// Any number of threads may use it. Its methods throw kDamaged for a frame that cannot be trusted, and
// kWrongKey if the key has yet to fit any frame.
class Decryptor {
 public:
  Decryptor(const mxf::Track& track, const Keys& keys);

  // Takes an element's value and its number. `frame` must have the value's size. Returns the frame's length.
  size_t decrypt(const ByteSource& value, uint64_t number, std::span<uint8_t> frame) const;
  [[nodiscard]] std::vector<uint8_t> decrypt(const ByteSource& value, uint64_t number) const;

  // Reads only a few bytes of the value.
  void try_key(const ByteSource& value) const;
  [[nodiscard]] bool has_right_key() const { return has_right_key_; }

 private:
  void check_key(const ByteSource& cipher) const;

  const mxf::Encryption context_;
  const Uuid file_id_;
  const Secret key_;
  // A file does not say for certain which of the standards made its codes, so both are tried.
  const std::array<Secret, 2> integrity_keys_;
  mutable std::atomic<size_t> last_integrity_key_ = 0;
  mutable std::atomic<bool> has_right_key_ = false;
};

}  // namespace j2kcuda::encryption
