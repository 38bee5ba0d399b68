#include "formats/encryption/decryptor.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <numeric>
#include <ranges>
#include <utility>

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

class BlockDecryption {
 public:
  BlockDecryption(Bytes key, Bytes previous_block) {
    expect_openssl(cipher_ &&
                   EVP_DecryptInit_ex(cipher_.get(), EVP_aes_128_cbc(), nullptr, key.data(),
                                      previous_block.data()) == 1 &&
                   EVP_CIPHER_CTX_set_padding(cipher_.get(), 0) == 1);
  }

  // Of whole blocks.
  void run(Bytes in, uint8_t* out) const {
    int written = 0;
    expect_openssl(EVP_DecryptUpdate(cipher_.get(), out, &written, in.data(), static_cast<int>(in.size())) ==
                   1);
  }

 private:
  Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher_{EVP_CIPHER_CTX_new()};
};

using Code = std::array<uint8_t, SHA_DIGEST_LENGTH>;

// Decrypts all but the first `clear` bytes of a frame with its padding, and returns the integrity code of
// what it has read. Each piece is read, hashed and decrypted while it is in the core's own cache.
Code read_frame(const ByteSource& value, const Triplet& triplet, size_t clear, Bytes key, Bytes integrity_key,
                uint8_t* out) {
  constexpr size_t kCacheLine = 64;
  constexpr size_t kHashedAtOnce = 16 * kCacheLine;
  const Owned<HMAC_CTX, HMAC_CTX_free> hash(HMAC_CTX_new());
  expect_openssl(hash && HMAC_Init_ex(hash.get(), integrity_key.data(), kKeyBytes, EVP_sha1(), nullptr) == 1);
  std::array<uint8_t, size_t{1} << 16> room;
  uint64_t at = triplet.items[Triplet::kCipher].value;
  const uint64_t end = at + triplet.items[Triplet::kCipher].bytes;
  const auto take_up_to = [&](uint64_t limit) {
    const std::span piece = std::span(room).first(std::min<uint64_t>(room.size(), limit - at));
    value.read(std::exchange(at, at + piece.size()), piece);
    // SHA-1 leaves the memory system idle, so the piece's destination is fetched meanwhile.
    for (size_t done = 0; done < piece.size(); done += kHashedAtOnce) {
      const size_t count = std::min(kHashedAtOnce, piece.size() - done);
      for (size_t line = done; limit <= end && line < done + count; line += kCacheLine)
        __builtin_prefetch(out + line, 1, 2);
      HMAC_Update(hash.get(), &piece[done], count);
    }
    return piece;
  };
  const BlockDecryption blocks(key, take_up_to(at + 2 * kBlockBytes).last(kBlockBytes));
  const uint64_t clear_end = at + clear;
  while (at < clear_end) out = std::ranges::copy(take_up_to(clear_end), out).out;
  while (at < end) {
    const Bytes piece = take_up_to(end);
    blocks.run(piece, std::exchange(out, out + piece.size()));
  }
  if (const mxf::Length& stated = triplet.items[Triplet::kCode]; stated.bytes > 0) take_up_to(stated.value);
  Code code{};
  HMAC_Final(hash.get(), code.data(), nullptr);
  return code;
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
    BlockDecryption(key_.bytes(), pair).run(Bytes(pair).last(kBlockBytes), &pair[kBlockBytes]);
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

std::vector<uint8_t> Decryptor::decrypt(const ByteSource& value, uint64_t number) const {
  std::vector<uint8_t> frame(value.size());
  frame.resize(decrypt(value, number, frame));
  return frame;
}

size_t Decryptor::decrypt(const ByteSource& value, uint64_t number, std::span<uint8_t> frame) const {
  const Triplet triplet = read_triplet(value);
  const auto item = [&](Triplet::Item which) {
    std::vector<uint8_t> bytes(triplet.items[which].bytes);
    if (!bytes.empty()) value.read(triplet.items[which].value, bytes);
    return bytes;
  };
  const mxf::Length cipher = triplet.items[Triplet::kCipher];
  check_key(SourceRange(value, cipher.value, cipher.value + cipher.bytes));
  const std::vector<uint8_t> code = item(Triplet::kCode);
  if (code.empty() && context_.has_integrity_codes) fail(StatusCode::kDamaged, "it lacks its integrity code");

  // The integrity code does not cover these two.
  const uint64_t clear = number_of(item(Triplet::kClearBytes));
  const uint64_t length = number_of(item(Triplet::kSourceBytes));
  const std::span<uint8_t> padded = frame.first(cipher.bytes - 2 * kBlockBytes);
  if (clear > length || length == 0 || length > padded.size() || padded.size() - length > kBlockBytes ||
      (padded.size() - clear) % kBlockBytes != 0)
    fail(StatusCode::kDamaged, "its lengths do not agree");
  const auto is_whole_under = [&](size_t which) {
    const Code found =
        read_frame(value, triplet, clear, key_.bytes(), integrity_keys_[which].bytes(), padded.data());
    return code.empty() || CRYPTO_memcmp(found.data(), code.data(), found.size()) == 0;
  };
  if (const size_t usual = last_integrity_key_; !is_whole_under(usual)) {
    if (!is_whole_under(1 - usual)) fail(StatusCode::kDamaged, "it fails its integrity check");
    last_integrity_key_ = 1 - usual;
  }
  if (const std::vector<uint8_t> file = item(Triplet::kFile);
      !file.empty() && mxf::label_of(file) != file_id_)
    fail(StatusCode::kDamaged, "it belongs to another track file");
  if (const std::vector<uint8_t> sequence = item(Triplet::kSequence);
      !sequence.empty() && number_of(sequence) != number)
    fail(StatusCode::kDamaged, "its sequence number is ", number_of(sequence), ", and should be ", number);

  // Other writers may pad with zeros, or with the padding's length.
  const Bytes padding = padded.subspan(length);
  const size_t counted = padded.size() > clear ? counted_padding(padded.last(kBlockBytes)) : 0;
  const bool is_uniform = !padding.empty() && (padding[0] == 0 || padding[0] == padding.size()) &&
                          std::ranges::count(padding, padding[0]) == std::ssize(padding);
  if (counted > 0 && counted != padding.size() && !is_uniform)
    fail(StatusCode::kDamaged, "its lengths do not agree");
  return length;
}

}  // namespace j2kcuda::encryption
