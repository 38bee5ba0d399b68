// The decryption of one element, and of all that the MXF reader finds in a file.
#pragma once

#include "formats/encryption/decryptor.h"
#include "formats/mxf/reader.h"
#include "fuzz/checks.h"
#include "package/encrypting.h"

namespace j2kcuda::fuzz::encrypted_target {

// Without codes, a changed frame gets as far as its decryption.
inline void decrypt(mxf::Track track, Bytes value, uint64_t number) {
  const test::ContentKey key(1);
  for (const bool has_codes : {true, false}) {
    encryption::Keys keys;
    track.encryption->has_integrity_codes = has_codes;
    keys.add(track.encryption->key_id, key.key);
    const encryption::Decryptor decryptor(track, keys);
    attempt([&] { decryptor.try_key(CheckedSource(value)); });
    attempt([&] {
      const test::Blob frame = decryptor.decrypt(CheckedSource(value), number);
      require(!frame.empty() && frame.size() < value.size(), "a frame is shorter than its element");
    });
  }
}

inline bool run(Bytes bytes) {
  decrypt({.file_id = mxf::label_of(test::asset_id(0)), .encryption = mxf::Encryption()}, bytes, 1);
  const CheckedSource source(bytes);
  mxf::Reader reader(source, mxf::Reader::Access::kRandom, check_message);
  attempt([&] {
    while (const std::optional<mxf::Element> element = reader.next()) {
      if (const mxf::Track& track = reader.tracks()[element->track]; track.encryption)
        decrypt(track, bytes.subspan(element->offset, element->length), element->number);
    }
  });
  return true;
}

}  // namespace j2kcuda::fuzz::encrypted_target
