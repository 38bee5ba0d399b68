// Key delivery messages (SMPTE ST 430-1). Their signatures are not checked.
#pragma once

#include <openssl/evp.h>

#include <chrono>

#include "formats/encryption/keys.h"

namespace j2kcuda::encryption {

constexpr size_t kMaxKdmBytes = 4 << 20;
constexpr size_t kMaxKdmKeys = 1024;

// An RSA key. Its methods throw.
class PrivateKey {
 public:
  explicit PrivateKey(Bytes pem);

  [[nodiscard]] Secret decrypt(Bytes block) const;

 private:
  Owned<EVP_PKEY, EVP_PKEY_free> key_;
};

// With a time, the keys must be valid then. These throw.
void read_kdm(const package::XmlDocument& kdm, const PrivateKey& recipient,
              std::optional<std::chrono::sys_seconds> now, Keys& keys);
// One key's block, after decryption.
void read_key_block(Bytes block, std::optional<std::chrono::sys_seconds> now, Keys& keys);

}  // namespace j2kcuda::encryption
