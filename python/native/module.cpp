// j2kcuda._native. _native.pyi describes it, and the package's Python files check the arguments.
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays/decoding.h"
#include "arrays/encoding.h"
#include "arrays/loading.h"
#include "conversions.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "gil.h"

namespace j2kcuda::python {
namespace {

using arrays::DecodeRun;

// The memory of an array of ours, in C order.
struct Block {
  arrays::Memory memory;
  std::vector<size_t> shape;
  nb::dlpack::dtype type;
  int device;
};

nb::dlpack::dtype dlpack_type(nb::dlpack::dtype_code code, int bits) {
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(bits), 1};
}

nb::ndarray<nb::array_api> export_block(nb::pointer_and_handle<Block> self) {
  const Block& block = *self.p;
  const bool is_on_host = block.device == arrays::kHost;
  return {block.memory.get(),
          block.shape.size(),
          block.shape.data(),
          self.h,
          nullptr,
          block.type,
          is_on_host ? nb::device::cpu::value : nb::device::cuda::value,
          is_on_host ? 0 : block.device};
}

nb::tuple to_python(const arrays::Outcome& outcome) {
  return nb::make_tuple(static_cast<int>(outcome.status.code), outcome.status.message, outcome.remark);
}

nb::dict info(const nb::list& sources, uint64_t max_pixels) {
  const Origins origins(sources);
  const arrays::FileInfo file =
      without_gil([&] { return arrays::describe_file(origins.all.at(0), max_pixels); });
  const auto bands_of = [](const PictureInfo& picture) {
    nb::list bands;
    for (const ComponentInfo& band : picture.components)
      bands.append(nb::make_tuple(band.width, band.height, band.depth, band.is_signed));
    return bands;
  };
  constexpr const char* kModels[] = {"gray", "rgb", "ycbcr", "xyz", "cmyk", "lab"};
  nb::dict facts;
  facts["components"] = bands_of(file.coded);
  facts["declared"] = bands_of(file.declared);
  facts["dtype"] = file.type.name();
  facts["max_reduce"] = file.declared.max_reduce;
  facts["layers"] = file.coded.layers;
  facts["tile"] = nb::make_tuple(file.tile_width, file.tile_height);
  facts["coder"] = file.is_ht ? "ht" : "classic";
  facts["reversible"] = file.is_reversible;
  facts["container"] = file.is_file ? "file" : "codestream";
  facts["color"] = kModels[static_cast<size_t>(file.model)];
  return facts;
}

void set_request(DecodeRun* run, int samples, std::array<uint32_t, 4> region, uint32_t reduce,
                 std::vector<int> bands, const std::string& colorimetry, uint64_t max_pixels, bool stops) {
  parse_override(colorimetry);
  new (run) DecodeRun{.wanted = {.selection = {reduce, 0, {region[0], region[1], region[2], region[3]}},
                                 .samples = static_cast<Samples>(samples),
                                 .colour = {colorimetry},
                                 .bands = std::move(bands)},
                      .max_pixels = max_pixels,
                      .on_error = stops ? arrays::OnError::kStop : arrays::OnError::kGoOn};
}

nb::list decode(const nb::list& sources, DecodeRun run, int device, const nb::list& outputs, bool is_stack) {
  const Origins origins(sources);
  ForeignArrays out;
  for (const nb::handle output : outputs) out.add_output(output, is_stack);
  if (outputs.size() > 0 && out.views.size() != origins.all.size())
    throw nb::value_error(
        concat("out holds ", out.views.size(), " pictures, but there are ", origins.all.size()).c_str());
  if (outputs.size() > 0) device = out.device;
  Signals signals;
  run.origins = origins.all;
  run.is_interrupted = signals.interrupt();
  std::vector<arrays::DecodedArray> decoded =
      without_gil([&] { return arrays::decode_arrays(run, device, out.views); });
  signals.raise();
  nb::list results;
  for (arrays::DecodedArray& array : decoded) {
    const arrays::ArrayView& view = array.view;
    nb::object block = nb::none();
    if (array.memory) {
      block = nb::cast(
          Block{std::move(array.memory),
                {view.shape.begin(), view.shape.end() - (view.shape[2] == 1 ? 1 : 0)},
                dlpack_type(view.type.is_signed ? nb::dlpack::dtype_code::Int : nb::dlpack::dtype_code::UInt,
                            view.type.bits),
                device});
    }
    results.append(nb::make_tuple(to_python(array), block, array.depth));
  }
  return results;
}

nb::list encode(const nb::list& inputs, const std::vector<int>& bits, bool is_ht, uint32_t quality,
                uint64_t max_bytes, bool is_file, uint32_t tile) {
  ForeignArrays in;
  for (const nb::handle input : inputs) in.add_input(input);
  if (bits.size() != in.views.size()) throw nb::value_error("each array needs a depth");
  const EncodeSettings settings{.coder = is_ht ? Coder::kHt : Coder::kClassic,
                                .max_bytes = max_bytes,
                                .quality = quality,
                                .tile_width = tile,
                                .tile_height = tile,
                                .container = is_file ? Container::kFile : Container::kCodestream};
  Signals signals;
  std::vector<Encoded> encoded = without_gil(
      [&] { return arrays::encode_arrays(in.views, in.device, bits, settings, signals.interrupt()); });
  signals.raise();
  nb::list results;
  for (Encoded& each : encoded) {
    const std::vector<uint8_t> bytes = std::move(each.bytes);
    results.append(nb::make_tuple(to_python({each.status}), nb::bytes(bytes.data(), bytes.size())));
  }
  return results;
}

void set_loading(arrays::LoadSettings* settings, std::array<uint32_t, 2> size,
                 std::array<uint32_t, 2> crop_size, std::array<double, 2> crop_area, bool flips,
                 std::vector<double> mean, std::vector<double> deviation, int type, bool is_grey,
                 bool reduces) {
  TensorSettings tensor{.type = static_cast<TensorType>(type),
                        .colours = is_grey ? TensorColours::kGrey : TensorColours::kRgb,
                        .mean = std::move(mean),
                        .deviation = std::move(deviation),
                        .width = size[1],
                        .height = size[0],
                        .interpolation = Interpolation::kAntialias};
  tensor.check();
  new (settings) arrays::LoadSettings{
      std::move(tensor), {crop_size[1], crop_size[0], crop_area[0], crop_area[1]}, flips, reduces};
}

nb::tuple load(const nb::list& sources, const std::vector<uint64_t>& seeds, DecodeRun run,
               arrays::LoadSettings settings, int device, int helper) {
  settings.device = device;
  settings.helper = helper;
  const Origins origins(sources);
  if (seeds.size() != origins.all.size()) throw nb::value_error("each source needs a seed");
  run.origins = origins.all;
  arrays::LoadedBatch batch = without_gil([&] { return arrays::load_batch(run, seeds, settings); });
  nb::list items;
  for (const arrays::LoadedItem& item : batch.items) {
    const Rect& crop = item.crop;
    items.append(nb::make_tuple(
        to_python(item), nb::make_tuple(crop.x0, crop.y0, crop.width(), crop.height()), item.is_flipped));
  }
  if (!batch.memory) return nb::make_tuple(items, nb::none());
  const TensorSettings& tensor = settings.tensor;
  const auto code = is_integer(tensor.type)                ? nb::dlpack::dtype_code::UInt
                    : tensor.type == TensorType::kBfloat16 ? nb::dlpack::dtype_code::Bfloat
                                                           : nb::dlpack::dtype_code::Float;
  return nb::make_tuple(
      items, Block{std::move(batch.memory),
                   {batch.count, static_cast<size_t>(tensor.channels()), tensor.height, tensor.width},
                   dlpack_type(code, 8 * bytes_of(tensor.type)),
                   settings.device});
}

void translate(const std::exception_ptr& thrown, void* failure) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(static_cast<PyObject*>(failure),
                    nb::make_tuple(static_cast<int>(error.code()), error.what()).ptr());
  }
}

void define(nb::module_& module) {
  // The module is never unloaded, and frameworks keep arrays until the process ends.
  nb::set_leak_warnings(false);
  PyObject* failure = PyErr_NewException("j2kcuda._native.Failure", nullptr, nullptr);
  module.attr("Failure") = nb::handle(failure);
  nb::register_exception_translator(translate, failure);

  nb::class_<Block>(module, "Block")
      .def_ro("shape", &Block::shape)
      .def_ro("device", &Block::device)
      .def_prop_ro("type",
                   [](const Block& block) { return nb::make_tuple(block.type.code, block.type.bits); })
      .def_prop_ro("address",
                   [](const Block& block) { return reinterpret_cast<uintptr_t>(block.memory.get()); })
      .def("export", export_block, nb::rv_policy::reference);
  nb::class_<DecodeRun>(module, "Request").def("__init__", set_request);
  nb::class_<arrays::LoadSettings>(module, "Loading").def("__init__", set_loading);
  module.def("info", info).def("decode", decode).def("encode", encode).def("load", load);
  module.def("current_gpu", current_gpu);
  module.def("free_memory", [] { without_gil([] { return arrays::Station::free_unused_memory(), 0; }); });
  module.def("stop", [] {
    end_other_calls();
    arrays::Station::stop_all();
  });
}

}  // namespace
}  // namespace j2kcuda::python

NB_MODULE(_native, module) { j2kcuda::python::define(module); }
