// A package has many files, so an error must say which one it is about.
#pragma once

#include <filesystem>

#include "runtime/error.h"

namespace j2kcuda::package {

template <class Work>
void in_context(const std::string& context, Work&& work) {
  if (const Status status = guarded(work); !status.ok()) fail(status.code, context, ": ", status.message);
}

template <class Work>
void in_file(const std::filesystem::path& path, Work&& work) {
  in_context(path.filename().string(), work);
}

}  // namespace j2kcuda::package
