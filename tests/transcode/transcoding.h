// Transcodes through the installed interface, and reads what a codestream's blocks hold.
#pragma once

#include <j2kcuda/transcoder.h>

#include <map>

#include "jobs/decode/coded_plan.h"
#include "support/jpeg.h"
#include "support/needs.h"

namespace j2kcuda::test {

inline std::vector<Transcoded> transcode_all(Backend backend, const std::vector<Compressed>& pictures) {
  static auto* transcoders = new std::map<Backend, Transcoder>;
  return transcoders->try_emplace(backend, Options{.backend = backend}).first->second.transcode(pictures);
}

inline Transcoded try_transcode(Backend backend, Bytes bytes, const TranscodeSettings& settings) {
  return transcode_all(backend, {{bytes, settings}}).front();
}

// Throws with the message unless it goes through with no complaint.
inline Blob transcode(Backend backend, Bytes bytes, const TranscodeSettings& settings) {
  Transcoded result = try_transcode(backend, bytes, settings);
  if (!result.status.ok()) throw std::runtime_error(result.status.message);
  return std::move(result.bytes);
}

// Every quantised coefficient, by the host's block decoders. Each stands in the middle of what its coded
// bits leave open, so that one with fewer of them differs too.
class Coefficients : CodedPlan {
 public:
  static std::vector<int32_t> of(Bytes frame) { return Coefficients().decode(HeaderReader().read(frame)); }

 private:
  std::vector<int32_t> decode(const Header& header) {
    planes_.build_for_coefficients(*header.layout);
    Arena arena = place_upload(parse(header, UINT32_MAX, header.layout->size.canvas.area).list);
    arena.place(tables_.statuses, tables_.blocks.count);
    const uint64_t start = arena.take(planes_.arena.end(), kPlaneAlignment);
    planes_.relocate(start);
    std::vector<int32_t> memory(arena.end() / 4);
    auto* const base = reinterpret_cast<uint8_t*>(memory.data());
    uint32_t fault_flag = 0;
    write_blocks(base, base, &fault_flag);
    decode_blocks_on_host(Workspace(base));
    if (fault_flag != 0) throw std::runtime_error("a block is damaged");
    return {memory.begin() + static_cast<ptrdiff_t>(start / 4), memory.end()};
  }
};

}  // namespace j2kcuda::test

#define NEED_JPEG_PROGRAMS()                                                              \
  J2K_NEED("libjpeg", j2kcuda::test::run_program({"djpeg", "-version"}).exit_status == 0, \
           "djpeg is not on the path")
