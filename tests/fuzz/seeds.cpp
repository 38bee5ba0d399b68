// Writes the targets' first inputs into a folder for each. They come from our encoder and transcoder, and
// from OpenJPEG and libjpeg for the modes that we do not write.
#include <j2kcuda/encoder.h>
#include <j2kcuda/transcoder.h>

#include <iostream>

#include "formats/j2k/markers.h"
#include "fuzz/broadcast_seeds.h"
#include "fuzz/inputs.h"
#include "package/encrypting.h"
#include "runtime/error.h"
#include "support/files.h"
#include "support/icc.h"
#include "support/oracles.h"
#include "support/pieces.h"
#include "transcode/making_jpeg.h"
#include "transcode/random_scans.h"

namespace j2kcuda::test {
namespace {

using namespace fuzz;

class Seeds {
 public:
  explicit Seeds(std::filesystem::path folder) : folder_(std::move(folder)) { create_directories(folder_); }

  template <class Choices>
  void add(const Choices& choices, const Blob& data) {
    const auto* first = reinterpret_cast<const uint8_t*>(&choices);
    add(join({{first, first + sizeof choices}, data}));
  }
  void add(const Blob& data) { write_file(folder_ / concat("seed-", count_++), data); }

 private:
  std::filesystem::path folder_;
  int count_ = 0;
};

// RGB, or grey.
Blob own_stream(const Canvas& canvas, const EncodeSettings& settings) {
  const Image image = make_image(canvas);
  const Blob samples = raw_planes(image);
  RawPicture picture{static_cast<uint32_t>(image[0].width), static_cast<uint32_t>(image[0].height),
                     samples.data(), samples.size()};
  for (size_t c = 0; c < image.size(); ++c)
    picture.components.push_back(
        {c * samples.size() / image.size(), samples.size() / image.size() / picture.height});
  picture.depth = image[0].depth;
  picture.colour = image.size() < 3 ? RawColour::kGrey : RawColour::kRgb;
  picture.on_host = true;
  picture.settings = settings;
  const Encoded encoded = Encoder({.backend = Backend::kCpu}).encode({&picture, 1}).front();
  require(encoded.status.ok(), encoded.status.message.c_str());
  return encoded.bytes;
}

Blob transcoded(const Blob& bytes, Format format) {
  const Compressed picture{bytes, {.format = format}};
  const Transcoded result = Transcoder({.backend = Backend::kCpu}).transcode({&picture, 1}).front();
  require(result.status.ok(), result.status.message.c_str());
  return result.bytes;
}

Blob foreign_stream(const Canvas& canvas, const Coding& coding) {
  return encode(canvas, make_image(canvas), coding);
}

const Canvas kSmall = make_canvas(13, 9, 3, 8);

std::vector<Blob> files_with_colour_boxes() {
  const Canvas canvas = make_canvas(6, 5, 4, 8);
  const Blob stream = own_stream(canvas, {.levels = 1});
  std::vector<Blob> files;
  for (const Blob& boxes : {
           join({enumerated_colour(16), box("pclr", {0, 2, 3, 7, 7, 0x87, 1, 2, 3, 4, 5, 6}),
                 box("cmap", {0, 0, 1, 0, 0, 0, 1, 1, 0, 1, 1, 2, 0, 3, 0, 0})}),
           join({enumerated_colour(18), box("cdef", {0, 2, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 1})}),
           box("colr", join({{1, 0, 0, 0, 0, 0, 14}, Blob(28, 1)})),
           profile_box(wide_gamut_profile()),
           box("colr", {5, 0, 0, 0, 9, 0, 16, 0, 9, 0}),
           enumerated_colour(12),
       }) {
    files.push_back(join({make_file(canvas, stream, boxes), box("xml ", {'<'})}));
  }
  return files;
}

void seed_codestream(Seeds seeds) {
  std::vector<Blob> streams = files_with_colour_boxes();
  for (EncodeSettings settings : std::initializer_list<EncodeSettings>{
           {.levels = 0},
           {.quality = 40, .levels = 2, .container = Container::kFile},
           {.levels = 1,
            .tile_width = 8,
            .tile_height = 8,
            .tlm = true,
            .plt = true,
            .sop = true,
            .eph = true},
           {.levels = 2, .block_width = 4, .precinct_width = 8, .container = Container::kCodestreamBox},
       }) {
    for (const Coder coder : {Coder::kClassic, Coder::kHt}) {
      settings.coder = coder;
      streams.push_back(own_stream(kSmall, settings));
    }
  }
  streams.push_back(own_stream(kSmall, {.levels = 1, .progression = PacketOrder::kPcrl, .layers = 3}));
  for (const Profile profile : {Profile::kDci2k, Profile::kImf, Profile::kImfHt, Profile::kBroadcast})
    streams.push_back(own_stream(make_canvas(16, 8, 3, 12), {.profile = profile, .frame_rate = {24}}));
  Canvas shifted = make_ycbcr_canvas(23, 19, 8, 2, 2);
  shifted.area.x0 = shifted.area.y0 = 3;
  streams.push_back(foreign_stream(shifted, {.levels = 1, .tile_parts = 'R', .block_style = 63}));
  const Blob changing = foreign_stream(kSmall, {.levels = 1, .progression_change = true, .roi_shift = 5});
  streams.insert(streams.end(), {changing, transcoded(changing, Format::kHt)});
  const Blob plain = own_stream(kSmall, {.levels = 1});
  const Blob overrides = join({segment(kCoc, {1, 0, 0, 2, 2, 0, 1}), segment(kQcc, {1, 0x40, 0x48})});
  streams.push_back(add_to_tile_header(plain, join({copy_segment(plain, kCod), overrides})));
  streams.push_back(add_to_tile_header(plain, segment(kPpt, {0, 0xCF, 0x80, 0, 0})));
  streams.push_back(
      insert_at(plain, find_marker(plain, kSot), segment(kPpm, {0, 0, 0, 0, 3, 0xCF, 0x80, 0})));
  for (size_t i = 0; i < streams.size(); ++i) {
    const auto choice = static_cast<uint8_t>(i);
    seeds.add(CodestreamChoices{.output = 1, .profile = choice, .container = choice}, streams[i]);
  }
}

MxfFile mxf_track(uint8_t wrapping) {
  return {.wrapping = wrapping, .pictures = std::vector(6, std::vector(wrapping == 3 ? 2 : 1, Blob(9, 1)))};
}

void seed_framing(Seeds seeds) {
  const Blob bare = own_stream(kSmall, {.quality = 10, .levels = 1, .sop = true});
  const Blob file = files_with_colour_boxes().back();
  Blob open = own_stream(make_canvas(64, 40, 3, 12), {.levels = 1, .sop = true});
  write_number(open, find_marker(open, kSot) + kTilePartLengthOffset, 4, 0);
  const Blob jpeg = transcoded(bare, Format::kJpeg);
  const Blob index = join({text_bytes("MPF"), {0, 'M'}, Blob(21), {0xB0, 1}, Blob(6), big_endian(2, 4)});
  const Blob described =
      insert_at(jpeg, 2,
                join({segment(0xFFE1, join({text_bytes("Exif"), Blob(6)})),
                      segment(0xFFE2, text_bytes("ICC_PROFILE sRGB")), segment(0xFFE2, index)}));
  // A Matroska segment whose one track is interlaced, and has a matrix.
  seeds.add(FramingChoices{},
            {0x18, 0x53, 0x80, 0x67, 0xFF, 0x16, 0x54, 0xAE, 0x6B, 0x91, 0xAE, 0x8F, 0xD7, 0x81,
             1,    0xE0, 0x8A, 0x9A, 0x81, 1,    0x55, 0xB0, 0x84, 0x55, 0xB1, 0x81, 9});
  uint8_t caps = 0;
  for (const Blob& data :
       {join({bare, bare, bare}), join({described, jpeg, jpeg}), file, jpeg,
        join({box("jp2c", bare), file, Blob(20), bare}), join({open, bare}), mxf_track(6).write()}) {
    seeds.add(FramingChoices{.caps = caps++}, data);
  }
}

void seed_mxf(Seeds seeds) {
  std::vector<MxfFile> files = {mxf_track(6), mxf_track(3), mxf_track(5), mxf_track(1), mxf_track(6)};
  files[0].descriptor = {{0x3219, mxf_name(0x0401010103060000)}, {0x3210, mxf_name(0x04010101010A0000)}};
  const size_t sizes[] = {12, 4, 4, 4, 2, 2};
  for (size_t i = 0; i < std::size(sizes); ++i)
    files[0].descriptor[MxfFile::kMasteringTag + i] = Blob(sizes[i], 1);
  files[1].descriptor_type = 0x28;
  files[1].descriptor = {{0x320C, {1}},
                         {0x3202, big_endian(18, 4)},
                         {0x3203, big_endian(48, 4)},
                         {0x320E, mxf_pair(16, 9)},
                         {0x320D, mxf_batch({big_endian(21, 4), big_endian(584, 4)})}};
  files[2].states_duration = false;
  files[3].descriptor = {{0x3001, mxf_pair(50, 1)}, {0x3401, {0xD8, 12}}};
  files[3].has_index = false;
  files[4].sound.assign(6, Blob(MxfFile::kSoundBlock));
  files[4].origin = 2;
  const Blob field = own_stream(kSmall, {.quality = 10, .levels = 1});
  for (const uint8_t wrapping : {1, 2})
    files.push_back({.wrapping = wrapping,
                     .descriptor = files[1].descriptor,
                     .rate = {50, 1},
                     .pictures = std::vector(4, std::vector(1, field))});
  files.push_back({.sound = {Blob(600)},
                   .origin = 3,
                   .wraps_sound_as_clip = true,
                   .sound_descriptor = {{0x3D03, mxf_pair(1000, 1)}}});
  files.push_back(files.back());
  files.back().pictures = files[0].pictures;
  files.push_back({.sound = {Blob(24), Blob(24)},
                   .is_atom = true,
                   .channels = 8,
                   .speakers = {1, 2, 5, 9, 0, 7, 14, 15}});
  files.push_back(encrypted(mxf_track(6), ContentKey(1)));
  for (const MxfFile& file : files) {
    for (const uint8_t is_stream : {0, 1}) seeds.add(MxfChoices{.is_stream = is_stream}, file.write());
  }
}

void seed_playlist(Seeds seeds) {
  const std::string marker = tag("Marker", tag("Label", "FFOC"), tag("Offset", 1));
  const std::string picture = sequence(
      "MainImage", resource(10, 2, 3, 2) + resource(11, 0, 1, 1, tag("LeftEye", id_tag("TrackFileId", 12))));
  for (const std::string& xml : {
           dcp_playlist(reel(reel_asset("MainPicture", 10, 2, 3, id_tag("KeyId", 4)) +
                             reel_asset("MainSound", 20, 1, 4) +
                             tag("MainMarkers", tag("MarkerList", marker))) +
                        reel(reel_asset("MainSound", 20, 0, 1) + reel_asset("MainSubtitle", 30, 0, 1))),
           imf_playlist(imf_segment(picture + sequence("MainAudio", samples_of(20, 7, 6720, 2)) +
                                    sequence("Marker", resource(0, 0, 7, 1, marker)))),
           imf_playlist(imf_segment(picture) +
                            imf_segment(sequence("MainAudio", resource(20, 1, 2), 1) + sequence("IAB", "")),
                        tag("CompositionTimecode", tag("TimecodeDropFrame", "true"), tag("TimecodeRate", 30),
                            tag("TimecodeStartAddress", "23:59:59;28")) +
                            tag("EditRate", "30000 1001")),
           "<?xml version='1.0'?><!-- a -->" + asset_map(mapped_asset(1, "file:///a/../b%20c.mxf", 9) +
                                                         mapped_asset(2, "<![CDATA[a]]>&amp;", 0)),
       })
    seeds.add(text_bytes(xml));
}

void seed_keys(Seeds seeds) {
  const ContentKey key(1);
  for (const bool has_type : {true, false}) seeds.add(key_block(key, kValidFrom, kValidUntil, has_type));
  seeds.add(Recipient().kdm({key_block(key, kValidFrom, kValidUntil)}));
  seeds.add(text_bytes(concat("\xEF\xBB\xBF# keys\r\nurn:uuid:", key.line(), ContentKey(2).line())));
  seeds.add({1, 0, 'A'});
}

void seed_encrypted(Seeds seeds) {
  const ContentKey key(1);
  for (const size_t clear_bytes : {0, 5, 40}) {
    const Blob value = seal_frame(key.key, asset_id(0), Blob(16), Blob(40, 1), 1, clear_bytes);
    seeds.add(value);
    seeds.add(Blob(value.begin(), value.end() - 56));
  }
  seeds.add(encrypted(mxf_track(6), key).write());
  seeds.add(encrypted({.sound = {Blob(12), Blob(12)}, .is_atom = true}, key).write());
}

// Of a stream with one component, tile and layer.
void add_blocks(Seeds& seeds, const Blob& stream) {
  const ParsedStream parsed(stream);
  const Layout& layout = *parsed.header.layout;
  const CodingStyle& style = layout.main_style;
  const auto byte = [](auto value) { return static_cast<uint8_t>(value); };
  const Rect& area = layout.size.canvas.area;
  Blob data;
  for (const uint32_t slot : parsed.packets.block_slots) {
    const CodedBlock block = slot != 0 ? parsed.packets.blocks[slot - 1] : CodedBlock();
    data = join({data, {byte(layout.bands[block.band].planes - block.missing_planes), block.passes}});
    for (const Piece& piece : parsed.pieces_of(block))
      data = join({data, big_endian(piece.length, 2), {piece.data, piece.data + piece.length}});
  }
  seeds.add(BlockChoices{style.block_style,
                         byte(style.block_width_log2 - 2),
                         byte(style.block_height_log2 - 2),
                         {byte(area.x1 >> 8), byte(area.x1)},
                         {byte(area.y1 >> 8), byte(area.y1)},
                         byte(style.levels),
                         style.reversible,
                         byte(std::ranges::max(layout.bands, {}, &Band::planes).planes)},
            data);
}

void seed_blocks(Seeds seeds) {
  for (const Coder coder : {Coder::kClassic, Coder::kHt}) {
    add_blocks(seeds, own_stream(make_canvas(19, 11, 1, 8), {.coder = coder, .levels = 1}));
    add_blocks(seeds, own_stream(make_canvas(9, 6, 1, 16), {.coder = coder, .levels = 0}));
    add_blocks(seeds, own_stream(make_canvas(70, 17, 1, 8), {.coder = coder, .quality = 30, .levels = 1}));
    add_blocks(seeds,
               own_stream(make_canvas(150, 3, 1, 8), {.coder = coder, .levels = 0, .block_width = 256}));
    add_blocks(seeds,
               own_stream(make_canvas(30, 20, 1, 8),
                          {.coder = coder, .quality = 20, .levels = 1, .block_width = 4, .block_height = 4}));
  }
  for (const int style : {0, 1, 4, 8, 32, 63}) {
    const Blob cut =
        foreign_stream(make_canvas(37, 14, 1, 8), {.levels = 1, .block_style = style, .layer_ratios = {1.3}});
    add_blocks(seeds, cut);
    add_blocks(seeds, transcoded(cut, Format::kHt));
  }
}

void seed_jpeg(Seeds seeds) {
  const Image colour = make_image(make_canvas(45, 27, 3, 8));
  for (const JpegCoding& coding : std::initializer_list<JpegCoding>{
           {},
           {.luma = {2, 1}, .quality = 30, .restart_interval = 2},
           {.luma = {1, 1}, .space = JCS_RGB},
           {.luma = {4, 2}, .optimised = true},
       })
    seeds.add(make_jpeg(colour, coding));
  // These have several groups of subsequences.
  seeds.add(make_jpeg(make_image(make_canvas(250, 120, 1, 8), Content::kNoise), {.quality = 10}));
  seeds.add(make_jpeg(make_image(make_canvas(96, 64, 1, 8)), {.restart_interval = 1}));
  seeds.add(make_jpeg(make_image(make_canvas(640, 320, 3, 8), Content::kBlack)));
  for (uint32_t seed = 0; seed < 4; ++seed) seeds.add(random_scan(seed, {16, 16}).write());
}

// The target fills in the checksum.
Blob png_chunk(const std::string& type, const Blob& data) {
  return join({big_endian(data.size(), 4), text_bytes(type), data, Blob(4)});
}

void seed_pictures(Seeds seeds) {
  for (const char* header : {"P5 3 2 255\n", "P5\n# scan\n3 2\n1023\n", "P6 2 2 100 ", "P6\r2 1\r65535\r"})
    seeds.add(join({text_bytes(header), Blob(12, 3)}));
  // A stored zlib block of 200 zeros, with its Adler-32, is rows enough for each kind of 5x4 pixels.
  const Blob rows = join({{0x78, 1, 1, 200, 0, 55, 255}, Blob(200), {0, 200, 0, 1}});
  for (const auto& [type, depth] : {std::pair<uint8_t, uint8_t>{0, 2}, {2, 16}, {3, 4}, {4, 8}, {6, 16}}) {
    for (const uint8_t interlace : Blob{0, 1}) {
      seeds.add(join({text_bytes("\x89PNG\r\n\x1A\n"),
                      png_chunk("IHDR", {0, 0, 0, 5, 0, 0, 0, 4, depth, type, 0, 0, interlace}),
                      png_chunk("PLTE", Blob(6, 9)), png_chunk("tRNS", Blob(type == 2 ? 6 : 2)),
                      png_chunk("IDAT", rows), png_chunk("IEND", {})}));
    }
  }
}

void seed_transport(Seeds seeds, std::vector<Blob> (*make)(Bytes)) {
  for (const Blob& seed : make(own_stream(make_canvas(16, 8, 1, 8), {}))) seeds.add(seed);
}

}  // namespace
}  // namespace j2kcuda::test

int main(int argc, char** argv) try {
  using namespace j2kcuda::test;
  if (argc != 2) throw std::invalid_argument("usage: fuzz-seeds FOLDER");
  const std::filesystem::path folder = argv[1];
  seed_codestream(Seeds(folder / "codestream"));
  seed_framing(Seeds(folder / "framing"));
  seed_mxf(Seeds(folder / "mxf"));
  seed_blocks(Seeds(folder / "blocks"));
  seed_jpeg(Seeds(folder / "jpeg"));
  seed_pictures(Seeds(folder / "pictures"));
  seed_playlist(Seeds(folder / "playlist"));
  seed_keys(Seeds(folder / "keys"));
  seed_encrypted(Seeds(folder / "encrypted"));
  seed_transport(Seeds(folder / "ts"), j2kcuda::fuzz::ts_seeds);
  seed_transport(Seeds(folder / "rtp"), j2kcuda::fuzz::rtp_seeds);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
