// The hashes that packing lists hold: SHA-1 of a whole file, in base64.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

#include "tables/picture.h"

struct evp_md_ctx_st;

namespace j2kcuda::package {

std::string base64_of(Bytes bytes);

class Sha1 {
 public:
  Sha1();
  void add(Bytes bytes);
  // Ends it.
  std::string text();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

struct Digest {
  std::string hash;
  uint64_t size = 0;

  bool operator==(const Digest&) const = default;
};

// One thread reads while another hashes. Throws, also when `is_cancelled` turns true.
Digest digest_of(const std::filesystem::path& path, const std::atomic<bool>* is_cancelled = nullptr);

}  // namespace j2kcuda::package
