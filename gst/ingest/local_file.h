// One thread reads the page cache more slowly than a GPU decodes, and filesrc serves one pull at a time.
// So where nothing but typefinding lies in between, its file is read directly, by several threads.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <span>

#include "handles.h"
#include "runtime/worker_pool.h"

namespace j2kcuda::gst {

class LocalFile {
 public:
  LocalFile(GstPad* sink_pad, uint64_t size) {
    const std::string path = path_upstream_of(sink_pad);
    if (path.empty()) return;
    descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status{};
    if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && std::cmp_equal(status.st_size, size))
      helpers_.emplace(std::min(available_cores() / 2, 4));
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // If it returns false, the bytes must be pulled; upstream then says what is wrong.
  bool read(uint64_t offset, std::span<uint8_t> out) {
    constexpr size_t kPartBytes = size_t{1} << 17;
    if (!helpers_) return false;
    std::atomic<bool> is_whole = true;
    helpers_->share((out.size() + kPartBytes - 1) / kPartBytes, [&](size_t index) {
      const size_t begin = index * kPartBytes;
      const size_t length = std::min(kPartBytes, out.size() - begin);
      if (std::cmp_not_equal(pread(descriptor_, &out[begin], length, static_cast<off_t>(offset + begin)),
                             length))
        is_whole = false;
    });
    return is_whole;
  }

 private:
  static std::string path_upstream_of(GstPad* sink_pad) {
    const Object<GstPad> peer(gst_pad_get_peer(sink_pad));
    if (!peer) return {};
    if (GST_IS_PROXY_PAD(peer.get())) {
      const Object<GstPad> inside(GST_PAD(gst_proxy_pad_get_internal(GST_PROXY_PAD(peer.get()))));
      return inside ? path_upstream_of(inside.get()) : std::string();
    }
    const Object<GstElement> element(gst_pad_get_parent_element(peer.get()));
    const std::string_view type = element ? G_OBJECT_TYPE_NAME(element.get()) : "";
    if (type == "GstTypeFindElement")
      return path_upstream_of(Object<GstPad>(gst_element_get_static_pad(element.get(), "sink")).get());
    if (type != "GstFileSrc") return {};
    gchar* location = nullptr;
    g_object_get(element.get(), "location", &location, nullptr);
    return take_string(location);
  }

  int descriptor_ = -1;
  std::optional<WorkerPool> helpers_;
};

}  // namespace j2kcuda::gst
