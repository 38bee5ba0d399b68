// Damaged frames among good ones, in shared batches. J2KCUDA_DAMAGED_FRAMES says how many are damaged.
#include <j2kcuda/transcoder.h>

#include "core/encoding.h"
#include "formats/j2k/markers.h"
#include "runtime/error.h"
#include "support/codestreams.h"
#include "support/pieces.h"

namespace j2kcuda::test {
namespace {

constexpr int kWidth = 44;
constexpr int kHeight = 27;
// Each frame has a slot of three 16-bit planes, and then bytes that nothing may write.
constexpr size_t kPitch = 96;
constexpr size_t kPlaneBytes = kPitch * kHeight;
constexpr size_t kSlotBytes = 3 * kPlaneBytes + 256;
constexpr size_t kDamagedInBatch = 60;

Blob slot_of(const Image& image) {
  Blob slot(kSlotBytes, OutputMemory::kUntouched);
  for (size_t c = 0; c < image.size(); ++c) {
    for (int y = 0; y < kHeight; ++y) {
      for (int x = 0; x < kWidth; ++x)
        store_sample(&slot[c * kPlaneBytes + y * kPitch + 2 * x], 2, image[c].at(x, y));
    }
  }
  return slot;
}

// A good frame, and the places at which damage must be detected.
struct Original {
  Original(Blob stream, const Image& expected) : bytes(std::move(stream)), slot(slot_of(expected)) {
    for (size_t at = 2; read_number(bytes, at, 2) != kEoc;) {
      markers.push_back(at);
      if (read_number(bytes, at, 2) == kSot) tile_parts.push_back(at);
      if (read_number(bytes, at, 2) != kSod) {
        segments.push_back(at);
        at += 2 + read_number(bytes, at + 2, 2);
        continue;
      }
      packet_headers.push_back(at + (read_number(bytes, at + 2, 2) == kSop ? 8 : 2));
      at = tile_parts.back() + read_number(bytes, tile_parts.back() + kTilePartLengthOffset, 4);
    }
    find_checked_blocks();
  }

  // A wrong symbol is right by chance one time in 16, so a classic block must have many.
  void find_checked_blocks() {
    constexpr int kEnoughPasses = 19;
    const ParsedStream parsed(bytes);
    const uint8_t style = parsed.header.layout->main_style.block_style;
    is_ht = (style & kHighThroughput) != 0;
    for (const CodedBlock& block : parsed.packets.blocks) {
      if (!is_ht && ((style & kSegmentationSymbols) == 0 || block.passes < kEnoughPasses)) continue;
      std::vector<size_t>& places = checked_blocks.emplace_back();
      for (const Piece& piece : parsed.pieces_of(block)) {
        for (size_t i = 0; i < piece.length; ++i) places.push_back(piece.data - bytes.data() + i);
        if (is_ht) break;
      }
    }
  }

  Blob bytes;
  Blob slot;
  bool is_ht = false;
  std::vector<size_t> markers;
  std::vector<size_t> segments;
  std::vector<size_t> tile_parts;
  std::vector<size_t> packet_headers;
  std::vector<std::vector<size_t>> checked_blocks;  // Their bytes; for HT, those of the cleanup pass.
};

std::vector<Blob> make_streams() {
  const Canvas canvas = make_canvas(kWidth, kHeight, 3, 10);
  std::vector<Blob> streams;
  const auto next_image = [&] { return make_image(canvas, Content::kScene, streams.size()); };
  for (const Coding& coding : std::initializer_list<Coding>{
           {.component_transform = true},
           {.irreversible = true, .levels = 2, .layer_ratios = {12, 4}},
           {.levels = 1, .tile = {32, 16}, .block_style = kBypass | kResetContexts, .packet_markers = true},
           {.block = {8, 8}, .progression = 2, .tile_parts = 'R', .block_style = kVerticallyCausal},
           {.levels = 2, .block = {16, 16}, .block_style = kSegmentationSymbols, .layer_ratios = {8, 0}},
           {.levels = 1, .progression = 4, .length_markers = true, .block_style = 63},
       }) {
    streams.push_back(encode(canvas, next_image(), coding));
  }
  for (EncodeSettings settings : std::initializer_list<EncodeSettings>{
           {.levels = 3},
           {.quality = 80, .levels = 2, .block_width = 8, .block_height = 8},
           {.levels = 1, .tile_width = 32, .tile_height = 16, .tlm = true, .sop = true, .eph = true},
           {.levels = 0, .block_width = 256, .block_height = 4, .progression = PacketOrder::kCprl},
       }) {
    settings.coder = Coder::kHt;
    streams.push_back(encode_with(Backend::kCpu, next_image(), settings));
  }
  // Blocks that rate control has cut become HT blocks with refinement passes.
  for (const int style : {0, int{kVerticallyCausal}}) {
    const Blob cut =
        encode(canvas, next_image(), {.block = {16, 8}, .block_style = style, .layer_ratios = {4}});
    const Compressed picture{cut};
    streams.push_back(Transcoder({.backend = Backend::kCpu}).transcode({&picture, 1}).front().bytes);
  }
  return streams;
}

enum Damage { kCut, kMarker, kSegmentLength, kTilePartLength, kPacketHeader, kBlockCheck, kAnything, kKinds };

template <class T>
const T& one_of(const std::vector<T>& items, Random& random) {
  return items[random.between(0, static_cast<int>(items.size()) - 1)];
}

Blob spoil(const Original& original, Damage kind, Random& random) {
  constexpr int kEndOfSizes = 24;
  Blob bytes = original.bytes;
  const int last = static_cast<int>(bytes.size()) - 1;
  const auto any_but_ff = [&] { return static_cast<uint8_t>(random.between(0, 0xFE)); };
  switch (kind) {
    // A missing EOC alone is accepted.
    case kCut: return slice(bytes, 0, random.between(0, last - 2));
    case kMarker: bytes[one_of(original.markers, random)] = any_but_ff(); break;
    case kSegmentLength: {
      const size_t at = one_of(original.segments, random) + 2;
      size_t length = random.between(0, 80);
      while (bytes.at(at + length) == 0xFF) ++length;
      write_number(bytes, at, 2, length);
      break;
    }
    case kTilePartLength: {
      // One byte more would take in only the 0xFF of EOC, which passes for padding.
      const size_t at = one_of(original.tile_parts, random) + kTilePartLengthOffset;
      const auto length = static_cast<int>(read_number(bytes, at, 4));
      write_number(bytes, at, 4,
                   random.one_in(2) ? random.between(1, length - 1) : length + random.between(2, 999));
      break;
    }
    case kPacketHeader: write_number(bytes, one_of(original.packet_headers, random), 2, 0xFFFF); break;
    case kBlockCheck: {
      const std::vector<size_t>& places = one_of(original.checked_blocks, random);
      for (const size_t at : places) bytes[at] = any_but_ff();
      if (original.is_ht) write_number(bytes, places.back() - 1, 2, random.pick({0x0000, 0x0100, 0x00FF}));
      break;
    }
    default:
      // The picture's size is spared, so that it still fits its slot.
      for (int i = random.between(1, 8); i > 0; --i)
        bytes[random.between(kEndOfSizes, last)] = static_cast<uint8_t>(random.between(0, 0xFF));
  }
  return bytes;
}

struct MixedFrame {
  const Original* original;
  std::optional<Damage> damage;
  Blob bytes;
  size_t number;
};

void check_frame(const MixedFrame& frame, const Status& status, const uint8_t* slot) {
  const Blob& expected = frame.original->slot;
  const size_t first = frame.damage ? 3 * kPlaneBytes : 0;
  ASSERT_EQ(std::memcmp(slot + first, &expected[first], kSlotBytes - first), 0) << status.message;
  if (!frame.damage) {
    ASSERT_TRUE(status.ok()) << status.message;
  } else if (frame.damage == kAnything) {
    ASSERT_LT(status.code, StatusCode::kNoGpu) << status.message;
    ASSERT_EQ(status.message.empty(), status.ok());
  } else if (frame.damage == kBlockCheck || frame.damage == kPacketHeader) {
    ASSERT_EQ(status.code, StatusCode::kDamaged);
    ASSERT_THAT(status.message, HasSubstr(frame.damage == kPacketHeader ? "bad packet"
                                          : frame.original->is_ht       ? "suffix length"
                                                                        : "segmentation symbol"));
  } else {
    ASSERT_THAT(status.code, testing::AnyOf(StatusCode::kDamaged, StatusCode::kInvalid));
    ASSERT_NE(status.message, "");
  }
}

void check_batch(Backend backend, const std::vector<MixedFrame>& frames) {
  OutputMemory memory(backend, frames.size() * kSlotBytes);
  std::vector<Picture> pictures;
  for (const MixedFrame& frame : frames) {
    std::vector<PlanePlace> planes;
    for (size_t c = 0; c < 3; ++c) planes.push_back({pictures.size() * kSlotBytes + c * kPlaneBytes, kPitch});
    pictures.push_back(
        {.bytes = frame.bytes, .destination = memory.destination(16, SampleLayout::kPlanar, planes)});
  }
  const std::vector<Status> statuses = decoder_for(backend).decode(pictures);
  const Blob& written = memory.read();
  for (size_t i = 0; i < frames.size(); ++i) {
    SCOPED_TRACE(frames[i].damage
                     ? concat("damaged frame ", frames[i].number, ", of kind ", *frames[i].damage)
                     : concat("the good frame beside ", frames[i].number));
    check_frame(frames[i], statuses[i], &written[i * kSlotBytes]);
  }
}

ON_BOTH_BACKENDS(DamagedFrames);

TEST_P(DamagedFrames, AreReportedAndSpoilNoOther) {
  std::vector<Original> originals;
  for (const Blob& bytes : make_streams()) {
    // Float decoders round differently, so a lossy frame is held exactly to what it gives alone.
    const Decoded alone = decode(bytes);
    const bool is_reversible = HeaderReader().read(bytes).layout->main_style.reversible;
    ASSERT_TRUE(matches(alone, oracle_decode(bytes), is_reversible ? 0 : 1)) << "stream " << originals.size();
    originals.emplace_back(bytes, alone.image);
  }
  const char* wanted = std::getenv("J2KCUDA_DAMAGED_FRAMES");
  const size_t count = wanted != nullptr ? std::stoul(wanted) : 2 * kKinds * originals.size();

  Random random(1);
  std::array<int, 2> failed_checks{};
  std::vector<MixedFrame> frames;
  for (size_t number = 0; number < count && !HasFailure(); ++number) {
    const Original& original = originals[number / kKinds % originals.size()];
    auto kind = static_cast<Damage>(number % kKinds);
    if (kind == kBlockCheck && original.checked_blocks.empty()) kind = kAnything;
    if (kind == kBlockCheck) ++failed_checks[original.is_ht ? 1 : 0];
    const Original& good = one_of(originals, random);
    frames.push_back({&original, kind, spoil(original, kind, random), number});
    frames.insert(frames.begin() + random.between(0, static_cast<int>(frames.size())),
                  {&good, std::nullopt, good.bytes, number});
    if (frames.size() == 2 * kDamagedInBatch || number + 1 == count)
      check_batch(GetParam(), std::exchange(frames, {}));
  }
  EXPECT_THAT(failed_checks, testing::Each(testing::Gt(0))) << "both coders' checks must have been tried";
}

TEST_P(DamagedFrames, ARawPassIgnoresAStuffedBitThatIsSet) {
  const Canvas canvas = make_canvas(16, 16, 1, 8);
  Blob bytes = encode(canvas, make_image(canvas, Content::kNoise), {.levels = 0, .block_style = kBypass});
  const std::vector<Piece> pieces = ParsedStream(bytes).packets.pieces;
  const auto raw = std::ranges::find_if(
      pieces, [](const Piece& piece) { return pass_is_raw(kBypass, piece.first_pass) && piece.length > 8; });
  ASSERT_NE(raw, pieces.end());
  const size_t at = raw->data - bytes.data();
  write_number(bytes, at, 4, 0x1234FF05);
  const Image expected = decode(bytes).image;
  write_number(bytes, at, 4, 0x1234FF85);
  EXPECT_TRUE(matches(decode(bytes), expected));
}

}  // namespace
}  // namespace j2kcuda::test
