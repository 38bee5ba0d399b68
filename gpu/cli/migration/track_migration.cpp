#include "cli/migration/track_migration.h"

#include <deque>
#include <utility>

#include "api/interface.h"
#include "cli/progress.h"
#include "cli/run_on.h"
#include "formats/mxf/descriptors.h"
#include "formats/mxf/writing/rewriter.h"
#include "formats/package/context.h"
#include "formats/package/track_file.h"
#include "jobs/transcode/transcode_planner.h"

namespace j2kcuda::cli {
namespace {

// The results of a track's elements, in their order.
class RecodedElements {
 public:
  struct Element {
    mxf::Element place;
    std::shared_ptr<uint8_t> source;
    std::vector<Bytes> codestreams;  // Two if the fields are wrapped together.
    std::vector<TranscodeResult> results;
    std::future<void> step;  // Its reading, and later its checking.

    [[nodiscard]] Bytes result(size_t part) const { return {results[part].bytes.get(), results[part].size}; }
  };

  RecodedElements(const std::filesystem::path& path, const ConvertArguments& arguments,
                  const Options& options, Verifier& verifier)
      : arguments_(arguments),
        verifier_(verifier),
        is_on_gpu_(options.backend == Backend::kCuda),
        file_(path, FileSource::kNoHelpers),
        reader_(
            file_, mxf::Reader::Access::kRandom,
            [](const std::string& text) { fail(StatusCode::kInvalid, text); }, true),
        ahead_(reader_.next()),
        jobs_(engine_for(options), options.max_device_memory),
        readers_(is_on_gpu_ ? 3 : 1),
        checkers_(is_on_gpu_ && arguments.verifies ? kStageDepth : 2) {
    if (track().encryption)
      fail(StatusCode::kUnsupported, "it is encrypted, and the result would be in the clear");
    if (!track().picture()) fail(StatusCode::kUnsupported, "it holds no JPEG 2000 picture");
    if (track().is_clip_wrapped)
      fail(StatusCode::kUnsupported, "it is clip-wrapped, so it is no IMF picture track");
    if (mxf::read_partition(file_, *mxf::find_header_partition(file_)).is_atom())
      fail(StatusCode::kUnsupported, "it is a DCP's track, and cinema servers play only the classic coder");
  }

  [[nodiscard]] const FileSource& file() const { return file_; }
  [[nodiscard]] const mxf::Track& track() const { return reader_.tracks().front(); }

  // The oldest, once it has been checked. Null at the end.
  const Element* front() {
    const size_t depth = is_on_gpu_ ? kStageDepth : available_cores();
    for (;;) {
      const size_t reading = elements_.size() - checking_ - coding_;
      if (ahead_ && reading < depth / 4 + 1 && held_bytes_ < kMostHeld) {
        read_next();
      } else if (reading > 0 && coding_ < depth) {
        submit(elements_[checking_ + coding_++]);
      } else if (coding_ > 0 && checking_ < depth) {
        --coding_;
        collect(elements_[checking_++]);
      } else {
        break;
      }
    }
    if (elements_.empty()) return nullptr;
    Element& oldest = elements_.front();
    if (oldest.step.valid())
      package::in_context(concat("frame ", oldest.place.frame), [&] { oldest.step.get(); });
    return &oldest;
  }

  void pop() {
    held_bytes_ -= elements_.front().place.length;
    elements_.pop_front();
    --checking_;
  }

 private:
  static constexpr int kStageDepth = 48;
  static constexpr size_t kMostHeld = size_t{1} << 29;

  void read_next() {
    Element& element = elements_.emplace_back(Element{*ahead_});
    held_bytes_ += element.place.length;
    element.step =
        run_on(readers_, [this, &element, may_be_two = track().picture()->scan != mxf::Scan::kProgressive] {
          element.source = memory_.ordinary(element.place.length);
          const std::span bytes(element.source.get(), element.place.length);
          file_.read(element.place.offset, bytes);
          element.codestreams = mxf::codestreams_in(bytes, may_be_two);
        });
    do ahead_ = reader_.next();
    while (ahead_ && ahead_->track != 0);
  }

  [[nodiscard]] bool wants_ht() const { return arguments_.coding.coder != Coder::kClassic; }
  [[nodiscard]] FrameRate rate_of(const Element& element) const {
    return mxf::codestream_rate(track().frame_rate, track().elements_per_frame * element.codestreams.size());
  }

  // With no hint, since the colours stay in the descriptor.
  void submit(Element& element) {
    element.step.get();
    for (const Bytes codestream : element.codestreams) {
      planner_.submit(
          {codestream,
           {.format = wants_ht() ? Format::kHt : Format::kClassic, .frame_rate = rate_of(element)},
           {},
           arguments_.options.max_pixels});
    }
  }

  void collect(Element& element) {
    while (element.results.size() < element.codestreams.size())
      element.results.push_back(jobs_.collect<TranscodeJob>());
    element.step = run_on(checkers_, [this, &element, rate = rate_of(element)] {
      for (size_t part = 0; part < element.results.size(); ++part) check(element, part, rate);
    });
  }

  void check(const Element& element, size_t part, FrameRate rate) {
    const TranscodeResult& result = element.results[part];
    if (const Status& status = result.status; !status.ok())
      fail(status.has_picture() ? StatusCode::kInvalid : status.code, status.message);
    std::unique_lock lock(mutex_);
    const Header header = headers_.read(element.result(part), arguments_.options.max_pixels);
    if (parameters_.empty()) parameters_ = mxf::coding_parameters(header);
    const bool is_new = std::exchange(last_layout_, header.layout) != header.layout;
    lock.unlock();
    // The transcoder says which rule has cost a frame its profile.
    if (!wants_ht() && result.note.starts_with("profile")) fail(StatusCode::kInvalid, result.note);
    mxf::require_profile(header, mxf::required_profile(mxf::Application::kImf, header), rate,
                         "only decoding and encoding it again can change that");
    if (wants_ht() && !mxf::is_in_rpcl(header))
      fail(StatusCode::kInvalid,
           "in the profile imf-ht the progression must be RPCL, which is given only to classic frames "
           "that name an IMF or broadcast profile; take HT frames through --coder classic first");
    if (is_new && !mxf::have_same_values(mxf::coding_parameters(header), parameters_))
      fail(StatusCode::kInvalid, "its frames are not all coded alike, so no descriptor can be true of them");
    if (arguments_.verifies &&
        std::isfinite(verifier_.compare_with_source(element.result(part), element.codestreams[part], 0, {})))
      fail(StatusCode::kInvalid, "verification failed: the result's samples are not the source's");
  }

  const ConvertArguments& arguments_;
  Verifier& verifier_;
  const bool is_on_gpu_;
  const FileSource file_;
  mxf::Reader reader_;
  std::optional<mxf::Element> ahead_;
  const ResultMemory memory_{nullptr};
  std::mutex mutex_;  // For the next three.
  HeaderReader headers_;
  std::vector<mxf::Property> parameters_;
  std::shared_ptr<const Layout> last_layout_;
  // Oldest first: those that are being checked, those in the codec, and those that are being read.
  std::deque<Element> elements_;
  size_t checking_ = 0;
  size_t coding_ = 0;
  size_t held_bytes_ = 0;
  // These work on the elements, so they must end first.
  JobQueue jobs_;
  TranscodePlanner planner_{jobs_};
  WorkerPool readers_;
  WorkerPool checkers_;
};

}  // namespace

mxf::Coding migrate_track(const std::filesystem::path& from, const std::filesystem::path& to,
                          const mxf::Label& id, const ConvertArguments& arguments, const Options& options,
                          Verifier& verifier) {
  RecodedElements elements(from, arguments, options, verifier);
  const mxf::Track track = elements.track();
  mxf::Coding coding(HeaderReader().read(elements.front()->result(0), limits::kMaxPixels));
  ProgressBar bar(track.frames * track.elements_per_frame,
                  arguments.shows_progress.value_or(isatty(STDERR_FILENO) != 0));
  OutputFile out(to);
  std::vector<TranscodeResult> written;
  mxf::Blob both_fields;
  mxf::rewrite_track(elements.file(), out, coding, track.file_id, id, [&](const mxf::Klv& klv) -> Bytes {
    const RecodedElements::Element* element = elements.front();
    if (element == nullptr || element->place.offset != klv.value)
      fail(StatusCode::kUnsupported, "it holds more than one picture track");
    written = element->results;
    Bytes value = element->result(0);
    if (written.size() == 2) value = both_fields = mxf::joined({value, element->result(1)});
    elements.pop();
    bar.advance();
    return value;
  });
  if (elements.front() != nullptr) fail(StatusCode::kInvalid, "the key of a frame is damaged");
  out.sync();
  return coding;
}

}  // namespace j2kcuda::cli
