#include "arrays/loading.h"

#include "formats/j2k/colour/colour_description.h"
#include "jobs/tensor/tensor_job.h"

namespace j2kcuda::arrays {
namespace {

// A file on its way: its crop is decoded to planes of sRGB, which then become its item.
class ItemMaker {
 public:
  void select(const Header& header, const LoadSettings& settings, uint64_t seed, LoadedItem& item,
              Picture& picture) {
    const Canvas& canvas = header.layout->size.canvas;
    const Colour colour = PicturePlanner::colour_of(header, picture);
    if (picture.bands.empty() && shown_components(colour).size() < canvas.components.size())
      fail(StatusCode::kBadArgument, "it has ", canvas.components.size(),
           " bands, and not all are its colours; pick some, as in bands=[0, 1, 2]");
    if (picture.bands.empty() && colour.alpha && header.boxes.channel_definition.empty())
      item.remark = "its last band is taken for alpha and left out; choose with bands";
    const Rect whole = select_pixels(canvas, colour, {}).pixels;
    Draws draws(seed);
    const Rect& crop = item.crop = choose_crop(settings.crop, whole.width(), whole.height(), draws);
    item.is_flipped = settings.flips && draws.next() < 0.5;
    const uint32_t levels =
        colour.has_palette() || !settings.reduces
            ? 0
            : std::min<uint32_t>(spare_levels(crop, {0, 0, settings.tensor.width, settings.tensor.height}),
                                 header.layout->fewest_levels);
    const auto narrow = [](int64_t value) { return static_cast<uint32_t>(value); };
    picture.selection = {
        levels, 0, {narrow(crop.x0), narrow(crop.y0), narrow(crop.width()), narrow(crop.height())}};
    reduction_ = {apply_window(whole, picture.selection.window), static_cast<int>(levels)};
  }

  void place(Station& station, const PictureInfo& info, TensorSettings tensor, bool is_flipped,
             Picture& picture) {
    const ComponentInfo& first = info.components.front();
    const int bytes = first.depth <= 8 ? 1 : 2;
    const size_t pitch = round_up<size_t>(size_t{first.width} * bytes, 2 * kRowAlignment);
    const size_t plane_bytes = pitch * first.height;
    const size_t planes = info.components.size();
    pixels_ = station.scratch_memory(planes * plane_bytes);
    picture.destination = {pixels_.get(),     planes * plane_bytes, 8 * bytes, SampleLayout::kPlanar, {},
                           !station.has_gpu()};
    for (size_t p = 0; p < planes; ++p) picture.destination.planes.push_back({p * plane_bytes, pitch});

    RawFrame& frame = request.frame;
    frame.on_device = station.has_gpu();
    frame.format = {static_cast<int>(first.width),
                    static_cast<int>(first.height),
                    {planes < 3 ? ColourModel::kGrey : ColourModel::kRgb, kSrgbSignal, bytes}};
    for (int c = 0; c < frame.format.colours(); ++c) {
      frame.format.pixels.colours.push_back({c, 0, bytes, 8 * bytes});
      frame.planes.push_back({pixels_.get() + c * plane_bytes, pitch});
    }
    tensor.is_mirrored = is_flipped;
    request.plan = std::make_shared<TensorPlan>(tensor, frame.format, reduction_);
  }

  TensorRequest request;  // Without its item.

 private:
  Reduction reduction_;
  Memory pixels_;
};

}  // namespace

LoadedBatch load_batch(DecodeRun run, std::span<const uint64_t> seeds, const LoadSettings& settings) {
  Station& station = Station::for_arrays_on(settings.device, settings.helper);
  LoadedBatch batch{std::vector<LoadedItem>(run.origins.size())};
  std::vector<ItemMaker> makers(run.origins.size());
  run.wanted.samples = Samples::kSrgb;
  run.reads_in_part = settings.crop.width != 0 || settings.crop.most_area > 0;
  run.select = [&](size_t i, const Header& header, Picture& picture) {
    makers[i].select(header, settings, seeds[i], batch.items[i], picture);
  };
  run.place = [&](size_t i, const PictureInfo& info, Picture& picture) {
    makers[i].place(station, info, settings.tensor, batch.items[i].is_flipped, picture);
  };
  std::vector<TensorRequest> requests;
  for (size_t i = 0; Outcome & outcome : run_decoding(station, run)) {
    if (outcome.status.ok()) requests.push_back(std::move(makers[i].request));
    if (outcome.remark.empty()) outcome.remark = batch.items[i].remark;
    static_cast<Outcome&>(batch.items[i++]) = std::move(outcome);
  }
  batch.count = requests.size();
  if (requests.empty()) return batch;

  const size_t item_bytes = requests.front().plan->task.shape.bytes();
  batch.memory = station.array_memory(batch.count * item_bytes, settings.device);
  for (size_t i = 0; i < batch.count; ++i) {
    requests[i].item = batch.memory.get() + i * item_bytes;
    requests[i].item_on_device = settings.device != kHost;
  }
  const auto queue = station.job_queue();
  queue->submit<TensorJob>(requests);
  Status failure;
  while (queue->pending() > 0) {
    if (Status status = queue->collect<TensorJob>().status; !status.ok()) failure = std::move(status);
  }
  if (!failure.ok()) throw Error(failure.code, failure.message);
  return batch;
}

}  // namespace j2kcuda::arrays
