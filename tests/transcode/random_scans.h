// Writes sequential JPEG files of random symbols, under Huffman codes that no encoder would choose.
#pragma once

#include <numeric>
#include <utility>

#include "io/byte_writer.h"
#include "support/codestreams.h"
#include "support/oracles.h"
#include "tables/jpeg_scan.h"

namespace j2kcuda::test {

// Entropy-coded data (T.81 F.1.2.3).
class StuffedBits {
 public:
  void put(uint32_t bits, int count) {
    while (count-- > 0) {
      byte_ = byte_ << 1 | (bits >> count & 1);
      if (byte_ < 0x100) continue;
      bytes.push_back(static_cast<uint8_t>(std::exchange(byte_, 1)));
      if (bytes.back() == 0xFF) bytes.push_back(0);
    }
  }
  void put_marker(int code) {
    while (byte_ != 1) put(1, 1);
    bytes.insert(bytes.end(), {0xFF, static_cast<uint8_t>(code)});
  }

  Blob bytes;

 private:
  uint32_t byte_ = 1;  // A 1, and the bits so far.
};

inline int count_symbols(const HuffmanCode& code) {
  return std::accumulate(code.counts.begin(), code.counts.end(), 0);
}

struct RandomScan {
  struct Component {
    Size sampling{1, 1};
    HuffmanCode dc;
    HuffmanCode ac;
  };

  [[nodiscard]] Blob write() const {
    Blob file;
    ByteWriter out(file);
    out.u16(0xFFD8).bytes(segment(0xFFDB, join({{0}, Blob(kDctSamples, 1)})));
    out.segment(0xFFC1, [&] {
      out.u8(8).u16(size.height).u16(size.width).u8(components.size());
      for (size_t c = 0; c < components.size(); ++c)
        out.u8(c + 1).u8(16 * components[c].sampling.width + components[c].sampling.height).u8(0);
    });
    out.segment(0xFFC4, [&] {
      for (size_t i = 0; i < 2 * components.size(); ++i) {
        const HuffmanCode& code = i % 2 == 0 ? components[i / 2].dc : components[i / 2].ac;
        out.u8(16 * (i % 2) + i / 2).bytes(code.counts).bytes(Bytes(code.symbols).first(count_symbols(code)));
      }
    });
    out.bytes(segment(0xFFDD, big_endian(restart_interval, 2)));
    out.segment(0xFFDA, [&] {
      out.u8(components.size());
      for (size_t c = 0; c < components.size(); ++c) out.u8(c + 1).u8(0x11 * c);
      out.u8(0).u8(kDctSamples - 1).u8(0);
    });
    return join({file, write_data()});
  }

  uint32_t seed = 0;
  Size size;
  std::vector<Component> components;  // The first has the most blocks. If it is alone, it has one.
  int restart_interval = 0;

 private:
  // Writes any of the symbols, with any value, and returns it.
  static int put_symbol(const HuffmanCode& code, Random& random, StuffedBits& out) {
    const int index = random.between(0, count_symbols(code) - 1);
    int length = 1;
    int first = 0;
    int rest = index;
    for (; rest >= code.counts[length - 1]; ++length) {
      rest -= code.counts[length - 1];
      first = 2 * (first + code.counts[length - 1]);
    }
    out.put(first + rest, length);
    out.put(random.between(0, INT16_MAX), code.symbols[index] % 16);
    return code.symbols[index];
  }

  static void put_block(const Component& component, Random& random, StuffedBits& out) {
    put_symbol(component.dc, random, out);
    for (int next = 1; next < kDctSamples;) {
      const int symbol = put_symbol(component.ac, random, out);
      if (symbol % 16 == 0 && symbol != 0xF0) return;
      next += symbol / 16 + 1;
    }
  }

  [[nodiscard]] Blob write_data() const {
    Random random(seed);
    StuffedBits out;
    const Size most = components[0].sampling;
    const int64_t units = ceil_div(size.width, 8 * most.width) * ceil_div(size.height, 8 * most.height);
    for (int unit = 0; unit < units; ++unit) {
      if (restart_interval != 0 && unit > 0 && unit % restart_interval == 0)
        out.put_marker(0xD0 + (unit / restart_interval - 1) % 8);
      for (const Component& component : components) {
        for (int i = 0; i < component.sampling.width * component.sampling.height; ++i)
          put_block(component, random, out);
      }
    }
    out.put_marker(0xD9);
    return out.bytes;
  }
};

// It leaves the code of all 1s unused, as it must.
inline HuffmanCode random_code(Random& random, int largest_symbol) {
  HuffmanCode code;
  const int count = random.pick({1, 3, largest_symbol / 2, largest_symbol + 1});
  const int shortest = random.pick({1, 1, 8, 11});
  int room = (1 << kLongestHuffmanCode) - 1;
  for (int i = 0; i < count; ++i) {
    int length = random.between(shortest, kLongestHuffmanCode);
    while (room - (1 << (kLongestHuffmanCode - length)) < count - 1 - i) ++length;
    room -= 1 << (kLongestHuffmanCode - length);
    ++code.counts[length - 1];
    code.symbols[i] = static_cast<uint8_t>(random.between(0, largest_symbol));
  }
  return code;
}

inline RandomScan random_scan(uint32_t seed, Size size) {
  Random random(seed);
  RandomScan scan{seed, size, {}, random.pick({0, 0, 1, 7})};
  const bool shares_codes = random.one_in(4);
  for (int c = random.pick({1, 3, 3}); c > 0; --c) {
    scan.components.push_back(
        shares_codes && !scan.components.empty()
            ? scan.components[0]
            : RandomScan::Component{{1, 1}, random_code(random, 15), random_code(random, 255)});
  }
  if (scan.components.size() > 1) {
    scan.components[0].sampling = random.pick<Size>({{1, 1}, {2, 2}, {3, 2}, {1, 4}});
    scan.components[2].sampling.height = std::min(scan.components[0].sampling.height, 2);
  }
  return scan;
}

}  // namespace j2kcuda::test
