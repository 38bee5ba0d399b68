#include "formats/package/hashing.h"

#include <openssl/evp.h>

#include <future>

#include "io/file_source.h"

namespace j2kcuda::package {

std::string base64_of(Bytes bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, ' ');
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), bytes.data(), static_cast<int>(bytes.size()));
  return text;
}

Sha1::Sha1() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha1(), nullptr) != 1)
    fail(StatusCode::kUnsupported, "OpenSSL offers no SHA-1");
}

void Sha1::add(Bytes bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

std::string Sha1::text() {
  std::array<uint8_t, 20> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return base64_of(digest);
}

Digest digest_of(const std::filesystem::path& path, const std::atomic<bool>* is_cancelled) {
  constexpr size_t kPieceBytes = 16 << 20;
  const FileSource file(path, FileSource::kNoHelpers);
  Sha1 sha;
  std::array<std::vector<uint8_t>, 2> pieces;
  std::future<void> hashing;
  for (size_t at = 0; at < file.size(); at += kPieceBytes) {
    if (is_cancelled != nullptr && *is_cancelled) fail(StatusCode::kCancelled, "hashing was cancelled");
    std::vector<uint8_t>& piece = pieces[at / kPieceBytes % 2];
    piece.resize(std::min(kPieceBytes, file.size() - at));
    file.read(at, piece);
    if (hashing.valid()) hashing.get();
    hashing = std::async(std::launch::async, [&sha, &piece] { sha.add(piece); });
  }
  if (hashing.valid()) hashing.get();
  return {sha.text(), file.size()};
}

}  // namespace j2kcuda::package
