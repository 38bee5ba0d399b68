// Content keys, from a key file or a KDM. No message holds a key, or a path that could be one by mistake.
#pragma once

#include "formats/encryption/secret.h"
#include "formats/package/uuid.h"

namespace j2kcuda::encryption {

using package::Uuid;

constexpr size_t kKeyBytes = 16;

class Keys {
 public:
  // Throws if the id has another key already.
  void add(const Uuid& id, Bytes key);

  // Throws an error that says that the track is encrypted, and names the id.
  [[nodiscard]] Bytes of(const Uuid& id) const;

  [[nodiscard]] size_t size() const { return keys_.size(); }

 private:
  std::map<Uuid, Secret> keys_;
};

// Paths, which may be empty.
struct KeySettings {
  std::string key_file;
  std::string kdm;
  std::string private_key;
  bool checks_dates = true;
};

// These throw. The error of the first names the key that is needed.
Keys load_keys(const KeySettings& settings, const Uuid& needed);
void read_key_file(Bytes text, Keys& keys);

}  // namespace j2kcuda::encryption
