// Makes encrypted frames and KDMs. The integrity codes are Interop's; the samples have SMPTE's.
#pragma once

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>

#include "formats/encryption/secret.h"
#include "package/package_writer.h"

namespace j2kcuda::test {

using encryption::Owned;

struct ContentKey {
  explicit ContentKey(int number) : id(asset_id(9000 + number)), key(16) {
    for (size_t i = 0; i < key.size(); ++i) key[i] = static_cast<uint8_t>(0xA1 + 37 * i + number);
  }
  [[nodiscard]] std::string line() const { return uuid_of(id) + " " + hex_of(key) + "\n"; }

  Blob id;
  Blob key;
};

inline Blob seal_frame(const Blob& key, const Blob& file_id, const Blob& source_key, const Blob& frame,
                       uint64_t number, size_t clear_bytes = 0) {
  const auto length = [](size_t bytes) { return join({{0x83}, big_endian(bytes, 3)}); };
  const auto item = [&](const Blob& bytes) { return join({length(bytes.size()), bytes}); };
  const Blob vector = join({big_endian(number, 8), Blob(8, 0x3C)});
  const auto split = frame.begin() + static_cast<ptrdiff_t>(clear_bytes);
  Blob secret = join({text_bytes("CHUKCHUKCHUKCHUK"), {split, frame.end()}});
  for (uint8_t padding = 0; padding == 0 || secret.size() % 16 != 0; ++padding) secret.push_back(padding);
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher(EVP_CIPHER_CTX_new());
  int written = 0;
  EVP_EncryptInit_ex(cipher.get(), EVP_aes_128_cbc(), nullptr, key.data(), vector.data());
  EVP_EncryptUpdate(cipher.get(), secret.data(), &written, secret.data(), static_cast<int>(secret.size()));
  secret.insert(secret.begin() + 16, frame.begin(), split);
  const Blob covered = join({vector, secret, item(file_id), item(big_endian(number, 8)), length(20)});
  const Blob seed = join({key, big_endian(0x0011223344556677, 8), big_endian(0x8899AABBCCDDEEFF, 8)});
  Blob code_key(20);
  Blob code(20);
  SHA1(seed.data(), seed.size(), code_key.data());
  HMAC(EVP_sha1(), code_key.data(), 16, covered.data(), covered.size(), code.data(), nullptr);
  return join({item(Blob(16, 7)), item(big_endian(clear_bytes, 8)), item(source_key),
               item(big_endian(frame.size(), 8)), length(vector.size() + secret.size()), covered, code});
}

// Its id must be set first.
inline MxfFile encrypted(MxfFile file, const ContentKey& key, size_t clear_bytes = 0) {
  file.key_id = key.id;
  file.seal = [key, id = file.id, clear_bytes](const Blob& source_key, const Blob& frame, uint64_t number) {
    return seal_frame(key.key, id, source_key, frame, number, clear_bytes);
  };
  return file;
}

inline Blob key_block(const ContentKey& key, const std::string& from, const std::string& until,
                      bool has_type = true) {
  return join({big_endian(0xF1DC124460169A0E, 8), big_endian(0x85BC300642F866AB, 8), Blob(20), asset_id(1),
               text_bytes(has_type ? "MDIK" : ""), key.id, text_bytes(from), text_bytes(until), key.key});
}

class Recipient {
 public:
  [[nodiscard]] Blob pem(const char* passphrase = nullptr) const {
    const Owned<BIO, BIO_free> out(BIO_new(BIO_s_mem()));
    PEM_write_bio_PrivateKey(out.get(), key_.get(), passphrase != nullptr ? EVP_aes_128_cbc() : nullptr,
                             nullptr, 0, nullptr, const_cast<char*>(passphrase));
    Blob text(BIO_ctrl_pending(out.get()));
    BIO_read(out.get(), text.data(), static_cast<int>(text.size()));
    return text;
  }

  [[nodiscard]] Blob kdm(const std::vector<Blob>& blocks) const {
    std::string keys;
    for (const Blob& block : blocks) {
      const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new(key_.get(), nullptr));
      Blob sealed(256);
      size_t size = sealed.size();
      EVP_PKEY_encrypt_init(context.get());
      EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING);
      EVP_PKEY_encrypt(context.get(), sealed.data(), &size, block.data(), block.size());
      Blob text(400);
      text.resize(EVP_EncodeBlock(text.data(), sealed.data(), static_cast<int>(size)));
      keys += concat("<e:EncryptedKey><e:CipherData><e:CipherValue>\n",
                     std::string(text.begin(), text.end()).insert(64, 1, '\n'),
                     "</e:CipherValue></e:CipherData></e:EncryptedKey>");
    }
    return text_bytes(
        concat(R"(<DCinemaSecurityMessage xmlns="http://www.smpte-ra.org/schemas/430-3/2006/ETM">)",
               R"(<AuthenticatedPrivate xmlns:e="http://www.w3.org/2001/04/xmlenc#">)", keys,
               "</AuthenticatedPrivate></DCinemaSecurityMessage>"));
  }

 private:
  Owned<EVP_PKEY, EVP_PKEY_free> key_{EVP_RSA_gen(2048)};
};

}  // namespace j2kcuda::test
