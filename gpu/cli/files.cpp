#include "cli/files.h"

#include <png.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <memory>

#include "codestream/limits.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, FileCloser>;

[[noreturn]] void fail_to_write(const std::filesystem::path& path) {
  fail(StatusCode::kBadArgument, "cannot write ", path.string(), ": ", std::strerror(errno));
}

File create(const std::filesystem::path& path) {
  File file(std::fopen(path.c_str(), "wb"));
  if (!file) fail_to_write(path);
  return file;
}

void close(File file, const std::filesystem::path& path) {
  if (std::ferror(file.get()) != 0 || std::fclose(file.release()) != 0) fail_to_write(path);
}

// libpng reports errors by longjmp, so nothing here may have a destructor.
bool encode_png(FILE* file, uint32_t width, uint32_t height, int channels, int depth,
                std::span<const uint8_t> samples) {
  constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                            PNG_COLOR_TYPE_RGBA};
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  if (info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
    png_destroy_write_struct(&png, &info);
    return false;
  }
  png_init_io(png, file);
  png_set_user_limits(png, limits::kMaxSide, limits::kMaxSide);
  png_set_IHDR(png, info, width, height, depth, kTypes[channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
  png_write_info(png, info);
  png_set_swap(png);
  for (size_t y = 0; y < height; ++y) png_write_row(png, &samples[y * (samples.size() / height)]);
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return true;
}

bool has_name(const File& file, const std::filesystem::path& path) {
  struct stat opened{};
  struct stat named{};
  errno = EBUSY;
  return fstat(fileno(file.get()), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

}  // namespace

std::string lower_case_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

std::vector<uint8_t> read_file(const std::filesystem::path& path) {
  constexpr size_t kChunkBytes = size_t{1} << 20;
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail(StatusCode::kBadArgument, "cannot be read: ", std::strerror(errno));
  std::vector<uint8_t> bytes;
  std::error_code has_no_size;  // A pipe shows its size only as it is read.
  const uint64_t stated = std::filesystem::file_size(path, has_no_size);
  while (std::feof(file.get()) == 0) {
    const size_t size = bytes.size();
    if (std::max(size, has_no_size ? 0 : stated) > limits::kMaxFrameBytes)
      fail(StatusCode::kTooLarge, "the file is larger than ", limits::kMaxFrameBytes, " bytes");
    bytes.resize(size + kChunkBytes);
    bytes.resize(size + std::fread(&bytes[size], 1, kChunkBytes, file.get()));
    if (std::ferror(file.get()) != 0)
      fail(StatusCode::kBadArgument, "cannot be read: ", std::strerror(errno));
  }
  return bytes;
}

void write_whole_file(const std::filesystem::path& path, std::span<const uint8_t> bytes) {
  // Always the same name, so that a rerun replaces what a killed run has left.
  const std::filesystem::path partial = path.parent_path() / concat(".", path.filename().string(), ".part");
  std::error_code ignored;  // Creating the file gives the reason.
  std::filesystem::create_directories(path.parent_path(), ignored);
  // A worker that was given up for lost may still be writing, so each makes a new file and renames only its
  // own.
  std::filesystem::remove(partial, ignored);
  File file(std::fopen(partial.c_str(), "wbx"));
  const bool is_whole = file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                        std::fflush(file.get()) == 0 && fdatasync(fileno(file.get())) == 0 &&
                        has_name(file, partial) && std::fclose(file.release()) == 0 &&
                        std::rename(partial.c_str(), path.c_str()) == 0;
  if (is_whole) return;
  const int reason = errno;
  std::filesystem::remove(partial, ignored);
  errno = reason;
  fail_to_write(path);
}

void write_pgx(const std::filesystem::path& path, const ComponentInfo& component,
               std::span<const int32_t> samples) {
  const int bytes = component.depth <= 8 ? 1 : component.depth <= 16 ? 2 : 4;
  std::string contents = concat("PG ML ", component.is_signed ? "- " : "+ ", component.depth, " ",
                                component.width, " ", component.height, "\n");
  for (const int32_t sample : samples) {
    for (int byte = bytes - 1; byte >= 0; --byte) contents.push_back(static_cast<char>(sample >> (8 * byte)));
  }
  File file = create(path);
  std::fwrite(contents.data(), 1, contents.size(), file.get());
  close(std::move(file), path);
}

void write_png(const std::filesystem::path& path, uint32_t width, uint32_t height, int channels, int depth,
               std::span<const uint8_t> samples) {
  File file = create(path);
  if (!encode_png(file.get(), width, height, channels, depth, samples)) fail_to_write(path);
  close(std::move(file), path);
}

}  // namespace j2kcuda::cli
