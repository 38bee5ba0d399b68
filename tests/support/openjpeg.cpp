#include <openjpeg.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>

#include "support/oracles.h"

namespace j2kcuda::test {
namespace {

using Codec = std::unique_ptr<opj_codec_t, decltype(&opj_destroy_codec)>;
using Stream = std::unique_ptr<opj_stream_t, decltype(&opj_stream_destroy)>;
using OpjImage = std::unique_ptr<opj_image_t, decltype(&opj_image_destroy)>;

struct Memory {
  Blob bytes;
  size_t at = 0;
};

Stream open_stream(Memory& memory, bool for_reading) {
  Stream stream(opj_stream_default_create(for_reading), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &memory, nullptr);
  opj_stream_set_user_data_length(stream.get(), memory.bytes.size());
  opj_stream_set_read_function(stream.get(), [](void* to, OPJ_SIZE_T count, void* data) {
    Memory& in = *static_cast<Memory*>(data);
    if (in.at >= in.bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
    count = std::min(count, in.bytes.size() - in.at);
    std::memcpy(to, &in.bytes[in.at], count);
    in.at += count;
    return count;
  });
  opj_stream_set_write_function(stream.get(), [](void* from, OPJ_SIZE_T count, void* data) {
    Memory& out = *static_cast<Memory*>(data);
    out.bytes.resize(std::max(out.bytes.size(), out.at + count));
    std::memcpy(&out.bytes[out.at], from, count);
    out.at += count;
    return count;
  });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) {
    static_cast<Memory*>(data)->at += count;
    return count;
  });
  opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T position, void* data) -> OPJ_BOOL {
    static_cast<Memory*>(data)->at = position;
    return OPJ_TRUE;
  });
  return stream;
}

OpjImage make_opj_image(const Canvas& canvas, const Image& image) {
  std::vector<opj_image_cmptparm_t> shapes(image.size());
  for (size_t c = 0; c < image.size(); ++c) {
    const Component& component = canvas.components[c];
    const Rect area = canvas.area.subsample(component.dx, component.dy);
    shapes[c].dx = component.dx;
    shapes[c].dy = component.dy;
    shapes[c].x0 = area.x0;
    shapes[c].y0 = area.y0;
    shapes[c].w = area.width();
    shapes[c].h = area.height();
    shapes[c].prec = component.depth;
    shapes[c].sgnd = component.is_signed;
  }
  OpjImage made(opj_image_create(shapes.size(), shapes.data(), OPJ_CLRSPC_UNSPECIFIED), opj_image_destroy);
  if (!made) return made;
  made->x0 = canvas.area.x0;
  made->y0 = canvas.area.y0;
  made->x1 = canvas.area.x1;
  made->y1 = canvas.area.y1;
  for (size_t c = 0; c < image.size(); ++c) std::ranges::copy(image[c].samples, made->comps[c].data);
  return made;
}

// The lowest resolution in one order, and the rest in another.
void change_progression(opj_cparameters_t& parameters, size_t components) {
  parameters.numpocs = 2;
  for (int i = 0; i < 2; ++i) {
    opj_poc_t& change = parameters.POC[i];
    change.tile = 1;
    change.resno0 = i;
    change.resno1 = i == 0 ? 1 : parameters.numresolution;
    change.layno1 = parameters.tcp_numlayers;
    change.compno1 = components;
    change.prg1 = static_cast<OPJ_PROG_ORDER>((parameters.prog_order + 2 * i) % 5);
  }
}

opj_cparameters_t make_parameters(const Coding& coding, size_t components) {
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.irreversible = coding.irreversible;
  parameters.tcp_mct = coding.component_transform ? 1 : 0;
  parameters.numresolution = coding.levels + 1;
  parameters.cblockw_init = coding.block.width;
  parameters.cblockh_init = coding.block.height;
  parameters.mode = coding.block_style;
  parameters.prog_order = static_cast<OPJ_PROG_ORDER>(coding.progression);
  parameters.csty = (coding.precinct.width > 0 ? 1 : 0) | (coding.packet_markers ? 6 : 0);
  parameters.res_spec = coding.precinct.width > 0 ? parameters.numresolution : 0;
  std::fill_n(parameters.prcw_init, parameters.res_spec, coding.precinct.width);
  std::fill_n(parameters.prch_init, parameters.res_spec, coding.precinct.height);
  parameters.tile_size_on = coding.tile.width > 0;
  parameters.cp_tdx = coding.tile.width;
  parameters.cp_tdy = coding.tile.height;
  parameters.cp_tx0 = coding.tile_offset.width;
  parameters.cp_ty0 = coding.tile_offset.height;
  parameters.tp_on = coding.tile_parts != 0 ? 1 : 0;
  parameters.tp_flag = coding.tile_parts;
  parameters.cp_disto_alloc = 1;
  parameters.tcp_numlayers = static_cast<int>(coding.layer_ratios.size());
  std::ranges::copy(coding.layer_ratios, parameters.tcp_rates);
  parameters.roi_compno = coding.roi_shift > 0 ? 0 : -1;
  parameters.roi_shift = coding.roi_shift;
  if (coding.progression_change) change_progression(parameters, components);
  return parameters;
}

}  // namespace

std::optional<Blob> try_encode(const Canvas& canvas, const Image& image, const Coding& coding) {
  constexpr size_t kProfileOffset = 6;
  opj_cparameters_t parameters = make_parameters(coding, image.size());
  const OpjImage source = make_opj_image(canvas, image);
  const Codec codec(opj_create_compress(OPJ_CODEC_J2K), opj_destroy_codec);
  Memory memory;
  const Stream stream = open_stream(memory, false);
  const char* const length_markers[] = {"PLT=YES", "TLM=YES", nullptr};
  if (!source || !opj_setup_encoder(codec.get(), &parameters, source.get()) ||
      (coding.length_markers && !opj_encoder_set_extra_options(codec.get(), length_markers)) ||
      !opj_start_compress(codec.get(), source.get(), stream.get()) ||
      !opj_encode(codec.get(), stream.get()) || !opj_end_compress(codec.get(), stream.get())) {
    return std::nullopt;
  }
  memory.bytes[kProfileOffset] = static_cast<uint8_t>(coding.profile >> 8);
  memory.bytes[kProfileOffset + 1] = static_cast<uint8_t>(coding.profile);
  return memory.bytes;
}

Blob encode(const Canvas& canvas, const Image& image, const Coding& coding) {
  std::optional<Blob> bytes = try_encode(canvas, image, coding);
  if (!bytes) throw std::runtime_error("OpenJPEG cannot encode this");
  return std::move(*bytes);
}

Image oracle_decode(Bytes bytes, int reduce, int layers, bool may_be_cut) {
  constexpr uint8_t kStart[] = {0xFF, 0x4F, 0xFF, 0x51};
  Memory memory{Blob(std::ranges::search(bytes, kStart).begin(), bytes.end())};
  const Stream stream = open_stream(memory, true);
  const Codec codec(opj_create_decompress(OPJ_CODEC_J2K), opj_destroy_codec);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  parameters.cp_reduce = reduce;
  parameters.cp_layer = layers;
  opj_image_t* header = nullptr;
  const bool has_header = opj_setup_decoder(codec.get(), &parameters) &&
                          opj_decoder_set_strict_mode(codec.get(), !may_be_cut) &&
                          opj_read_header(stream.get(), codec.get(), &header);
  const OpjImage decoded(header, opj_image_destroy);
  if (!has_header || !opj_set_decode_area(codec.get(), header, 0, 0, 0, 0) ||
      !opj_decode(codec.get(), stream.get(), header))
    return {};
  Image image;
  for (const opj_image_comp_t& component : std::span(header->comps, header->numcomps)) {
    Plane& plane = image.emplace_back(make_plane(static_cast<int>(component.w), static_cast<int>(component.h),
                                                 static_cast<int>(component.prec), component.sgnd != 0));
    if (component.data != nullptr) std::copy_n(component.data, plane.samples.size(), plane.samples.begin());
  }
  return image;
}

}  // namespace j2kcuda::test
