// The readers of KDMs, of the blocks in them and of key files.
#pragma once

#include "formats/encryption/kdm.h"
#include "fuzz/checks.h"
#include "package/encrypting.h"

namespace j2kcuda::fuzz::keys_target {

inline bool run(Bytes bytes) {
  static const test::Recipient recipient;
  static const encryption::PrivateKey private_key(recipient.pem());
  static const test::Blob own_kdm =
      recipient.kdm({test::key_block(test::ContentKey(1), kValidFrom, kValidUntil)});
  const std::chrono::sys_days now = std::chrono::year(2025) / 1 / 1;
  const auto read_as_kdm = [&](Bytes xml) {
    encryption::Keys keys;
    guarded([&] { encryption::read_kdm(package::read_xml(CheckedSource(xml)), private_key, now, keys); });
  };
  read_as_kdm(bytes);
  // No input can be made for the recipient's key, so a short one is written over a KDM that is.
  if (bytes.size() > 2 && bytes.size() < 16) {
    test::Blob changed = own_kdm;
    std::ranges::copy(bytes.subspan(2),
                      &changed[big_endian_16(bytes.data()) % (changed.size() - bytes.size())]);
    read_as_kdm(changed);
  }
  encryption::Keys keys;
  attempt([&] { encryption::read_key_block(bytes, now, keys); });
  attempt([&] { encryption::read_key_file(bytes, keys); });
  return true;
}

}  // namespace j2kcuda::fuzz::keys_target
