#include "formats/j2k/packets/progression.h"

#include <algorithm>
#include <array>

namespace j2kcuda {
namespace {

std::array<int64_t, 4> sort_key(Progression order, const PrecinctPosition& p) {
  switch (order) {
    case Progression::kRpcl: return {p.resolution, p.y, p.x, p.component};
    case Progression::kPcrl: return {p.y, p.x, p.component, p.resolution};
    case Progression::kCprl: return {p.component, p.y, p.x, p.resolution};
    case Progression::kPrcl: return {p.y, p.x, p.resolution, p.component};
    default: return {p.resolution, p.component, p.precinct, 0};
  }
}

// Every order sorts the precincts, then takes them in runs and goes through a run layer by layer.
bool in_same_run(Progression order, const PrecinctPosition& a, const PrecinctPosition& b) {
  return order == Progression::kLrcp || (order == Progression::kRlcp && a.resolution == b.resolution);
}

void append_volume(const ProgressionVolume& volume, int layers, std::span<PrecinctPosition> all,
                   std::vector<Packet>& packets) {
  const int end_layer = std::min(volume.end_layer, layers);
  const auto inside_end = std::partition(all.begin(), all.end(), [&](const PrecinctPosition& p) {
    return p.resolution >= volume.first_resolution && p.resolution < volume.end_resolution &&
           p.component >= volume.first_component && p.component < volume.end_component &&
           p.next_layer < end_layer;
  });
  std::ranges::sort(all.begin(), inside_end, {},
                    [&](const PrecinctPosition& p) { return sort_key(volume.order, p); });

  for (auto run = all.begin(); run != inside_end;) {
    const auto run_end = std::find_if_not(
        run + 1, inside_end, [&](const PrecinctPosition& p) { return in_same_run(volume.order, *run, p); });
    for (int layer = 0; layer < end_layer; ++layer) {
      for (auto p = run; p != run_end; ++p) {
        if (p->next_layer != layer) continue;  // An earlier volume held this packet.
        packets.push_back({p->precinct, static_cast<uint32_t>(p->next_layer++)});
      }
    }
    run = run_end;
  }
}

}  // namespace

void append_packets(const TileCoding& coding, std::span<PrecinctPosition> precincts,
                    std::vector<Packet>& packets) {
  for (const ProgressionVolume& volume : coding.changes)
    append_volume(volume, coding.layers, precincts, packets);
  if (!coding.changes.empty()) return;
  const ProgressionVolume whole{.end_component = static_cast<int>(coding.components.size()),
                                .end_layer = coding.layers,
                                .order = coding.order};
  append_volume(whole, coding.layers, precincts, packets);
}

}  // namespace j2kcuda
