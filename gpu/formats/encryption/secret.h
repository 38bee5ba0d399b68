// Bytes that are wiped when they go. They never move, so no copy is left behind.
#pragma once

#include <openssl/crypto.h>

#include <memory>
#include <vector>

#include "tables/picture.h"

namespace j2kcuda::encryption {

template <auto kFree>
struct Freer {
  template <class T>
  void operator()(T* object) const {
    kFree(object);
  }
};

// An object of OpenSSL's.
template <class T, auto kFree>
using Owned = std::unique_ptr<T, Freer<kFree>>;

class Secret {
 public:
  explicit Secret(size_t size) : bytes_(size) {}
  explicit Secret(Bytes bytes) : bytes_(bytes.begin(), bytes.end()) {}
  Secret(Secret&&) = default;
  Secret& operator=(Secret&&) = delete;
  ~Secret() { OPENSSL_cleanse(bytes_.data(), bytes_.size()); }

  [[nodiscard]] uint8_t* data() { return bytes_.data(); }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  std::vector<uint8_t> bytes_;
};

}  // namespace j2kcuda::encryption
