#include "formats/encryption/decryptor.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <numeric>
#include <ranges>

#include "formats/mxf/triplet.h"

namespace j2kcuda::encryption {
namespace {

using mxf::Triplet;

constexpr size_t kBlockBytes = mxf::kCipherBlockBytes;

void expect_openssl(bool has_worked) {
  if (!has_worked) fail(StatusCode::kUnsupported, "OpenSSL does not provide AES-128 and SHA-1");
}

Secret interop_integrity_key(Bytes key) {
  Secret input(2 * kKeyBytes);
  std::ranges::copy(key, input.data());
  for (size_t i = 0; i < kKeyBytes; ++i) input.data()[kKeyBytes + i] = static_cast<uint8_t>(0x11 * i);
  Secret digest(SHA_DIGEST_LENGTH);
  expect_openssl(SHA1(input.data(), input.size(), digest.data()) != nullptr);
  return Secret(digest.bytes().first(kKeyBytes));
}

// The second output of the generator of FIPS 186-2, appendix 3.1. That takes SHA-1's bare compression
// function, which only OpenSSL's older interface has.
Secret smpte_integrity_key(Bytes key) {
  Secret seed(SHA_CBLOCK);
  std::ranges::copy(key, seed.data());
  Secret output(SHA_DIGEST_LENGTH);
  for (int round = 0; round < 2; ++round) {
    SHA_CTX state;
    SHA1_Init(&state);
    SHA1_Transform(&state, seed.data());
    uint8_t* out = output.data();
    for (const SHA_LONG word : {state.h0, state.h1, state.h2, state.h3, state.h4}) {
      for (int shift = 24; shift >= 0; shift -= 8) *out++ = static_cast<uint8_t>(word >> shift);
    }
    OPENSSL_cleanse(&state, sizeof state);
    unsigned sum = 1;
    for (size_t i = output.size(); i-- > 0; sum >>= 8) {
      sum += seed.data()[i] + output.data()[i];
      seed.data()[i] = static_cast<uint8_t>(sum);
    }
  }
  return Secret(output.bytes().first(kKeyBytes));
}

void decrypt_blocks(Bytes key, Bytes previous_block, std::span<uint8_t> blocks) {
  const Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher(EVP_CIPHER_CTX_new());
  int written = 0;
  expect_openssl(
      cipher &&
      EVP_DecryptInit_ex(cipher.get(), EVP_aes_128_cbc(), nullptr, key.data(), previous_block.data()) == 1 &&
      EVP_CIPHER_CTX_set_padding(cipher.get(), 0) == 1 &&
      EVP_DecryptUpdate(cipher.get(), blocks.data(), &written, blocks.data(),
                        static_cast<int>(blocks.size())) == 1);
}

Triplet read_triplet(const ByteSource& value) {
  const std::optional<Triplet> triplet = Triplet::read(value);
  if (!triplet) fail(StatusCode::kDamaged, "it is not in the form of an encrypted frame");
  return *triplet;
}

// The length of the padding if it counts from 0, as the usual writers' does. Else 0.
size_t counted_padding(Bytes block) {
  const size_t length = block.back() + 1;
  return length <= block.size() && std::ranges::equal(block.last(length), std::views::iota(size_t{0}, length))
             ? length
             : 0;
}

}  // namespace

Decryptor::Decryptor(const mxf::Track& track, const Keys& keys)
    : context_(*track.encryption),
      file_id_(track.file_id),
      key_(keys.of(context_.key_id)),
      integrity_keys_{smpte_integrity_key(key_.bytes()), interop_integrity_key(key_.bytes())} {}

// A wrong key spoils all of the check block, and the padding too. Damage does less.
void Decryptor::check_key(const ByteSource& cipher) const {
  constexpr std::string_view kExpected = "CHUKCHUKCHUKCHUK";
  const auto block_before = [&](size_t end) {
    std::array<uint8_t, 2 * kBlockBytes> pair{};
    cipher.read(end - pair.size(), pair);
    decrypt_blocks(key_.bytes(), pair, std::span(pair).last(kBlockBytes));
    return std::vector(pair.begin() + kBlockBytes, pair.end());
  };
  const std::vector<uint8_t> check = block_before(2 * kBlockBytes);
  const size_t right = std::inner_product(check.begin(), check.end(), kExpected.begin(), size_t{0},
                                          std::plus(), std::equal_to());
  if (right >= kBlockBytes / 2) has_right_key_ = true;
  if (!has_right_key_ && counted_padding(block_before(cipher.size())) == 0)
    fail(kWrongKey, "it is encrypted, and the key that was given for key id ",
         package::uuid_text(context_.key_id), " is wrong");
  if (right < kBlockBytes) fail(StatusCode::kDamaged, "it fails its integrity check");
}

void Decryptor::try_key(const ByteSource& value) const {
  const mxf::Length cipher = read_triplet(value).items[Triplet::kCipher];
  check_key(SourceRange(value, cipher.value, cipher.value + cipher.bytes));
}

void Decryptor::check_integrity(Bytes covered, Bytes code) const {
  const size_t first = last_integrity_key_;
  for (const size_t which : {first, 1 - first}) {
    std::array<uint8_t, SHA_DIGEST_LENGTH> digest{};
    expect_openssl(HMAC(EVP_sha1(), integrity_keys_[which].bytes().data(), kKeyBytes, covered.data(),
                        covered.size(), digest.data(), nullptr) != nullptr);
    if (CRYPTO_memcmp(digest.data(), code.data(), digest.size()) != 0) continue;
    last_integrity_key_ = which;
    return;
  }
  fail(StatusCode::kDamaged, "it fails its integrity check");
}

std::span<uint8_t> Decryptor::decrypt(std::span<uint8_t> value, uint64_t number) const {
  const Triplet triplet = read_triplet(MemorySource(value));
  const auto item = [&](Triplet::Item which) {
    return value.subspan(triplet.items[which].value, triplet.items[which].bytes);
  };
  const std::span<uint8_t> cipher = item(Triplet::kCipher);
  check_key(MemorySource(cipher));
  const std::span<uint8_t> code = item(Triplet::kCode);
  if (code.empty() && context_.has_integrity_codes) fail(StatusCode::kDamaged, "it lacks its integrity code");
  if (!code.empty()) check_integrity({cipher.data(), code.data()}, code);
  if (const Bytes file = item(Triplet::kFile); !file.empty() && mxf::label_of(file) != file_id_)
    fail(StatusCode::kDamaged, "it belongs to another track file");
  if (const Bytes sequence = item(Triplet::kSequence);
      !sequence.empty() && mxf::number_of(sequence) != number)
    fail(StatusCode::kDamaged, "its sequence number is ", mxf::number_of(sequence), ", and should be ",
         number);

  // The integrity code does not cover these two.
  const uint64_t clear = mxf::number_of(item(Triplet::kClearBytes));
  const uint64_t length = mxf::number_of(item(Triplet::kSourceBytes));
  const std::span<uint8_t> padded = cipher.subspan(2 * kBlockBytes);
  if (clear > length || length == 0 || length > padded.size() || padded.size() - length > kBlockBytes ||
      (padded.size() - clear) % kBlockBytes != 0)
    fail(StatusCode::kDamaged, "its lengths do not agree");
  decrypt_blocks(key_.bytes(), cipher.subspan(kBlockBytes), padded.subspan(clear));
  // Other writers may pad with zeros, or with the padding's length.
  const Bytes padding = padded.subspan(length);
  const size_t counted = padded.size() > clear ? counted_padding(padded.last(kBlockBytes)) : 0;
  const bool is_uniform = !padding.empty() && (padding[0] == 0 || padding[0] == padding.size()) &&
                          std::ranges::count(padding, padding[0]) == std::ssize(padding);
  if (counted > 0 && counted != padding.size() && !is_uniform)
    fail(StatusCode::kDamaged, "its lengths do not agree");
  return padded.first(length);
}

}  // namespace j2kcuda::encryption
