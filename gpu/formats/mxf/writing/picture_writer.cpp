#include "formats/mxf/writing/picture_writer.h"

#include "formats/j2k/profiles.h"
#include "formats/mxf/writing/picture_sets.h"

namespace j2kcuda::mxf {

void PictureWriter::add(std::span<const Bytes> codestreams) {
  const Picture& picture = format_.picture;
  const size_t wanted = picture.is_stereoscopic || picture.scan != Scan::kProgressive ? 2 : 1;
  if (codestreams.size() != wanted)
    fail(StatusCode::kInvalid, "an interlaced frame must be two codestreams; set the encoder's fields=2");
  for (const Bytes codestream : codestreams) {
    const Header header = headers_.read(codestream, limits::kMaxPixels);
    if (header.boxes.codestream.size() != codestream.size() || has_more_codestreams(header))
      fail(StatusCode::kInvalid,
           "a frame must be one bare codestream; put j2kframeparse before this element");
    require_profile(header, required_profile(application_, header), codestream_rate(format_.rate, wanted),
                    application_ == Application::kDcp
                        ? "encode with profile=dci-2k or dci-4k, at this frame rate, or set standard=imf"
                        : "encode with profile=imf or imf-ht, at this frame rate");
    if (!file_) begin(header);
    if (header.layout == checked_layout_) continue;
    // Cinema encoders may change the steps from frame to frame, and players do not mind.
    std::vector<Property> parameters = coding_parameters(header);
    if (application_ == Application::kDcp) parameters.pop_back();
    if (!checked_layout_) parameters_ = parameters;
    if (!have_same_values(parameters, parameters_))
      fail(StatusCode::kInvalid,
           "its size or coding differs from the first frame's; encode all frames alike");
    checked_layout_ = header.layout;
  }
  file_->add(codestreams);
}

void PictureWriter::begin(const Header& header) {
  Picture& picture = format_.picture;
  const Canvas& canvas = header.layout->size.canvas;
  const bool has_fields = picture.scan != Scan::kProgressive;
  picture.width = static_cast<int>(canvas.area.width());
  picture.height = static_cast<int>(canvas.area.height()) * (has_fields ? 2 : 1);
  format_.hint.frame_lines = picture.height;
  const Colour colour = describe_colour(header, format_.hint);
  const bool is_dcp = application_ == Application::kDcp;
  picture.model = is_dcp ? ColourModel::kXyz : colour.model;
  picture.signal = is_dcp ? kCinemaSignal : colour.signal;
  picture.siting = colour.siting;
  if (!is_dcp && !has_fields && header.index.colour && header.index.colour->interlacing != Interlacing::kNone)
    fail(StatusCode::kInvalid, "its two fields are coded as one picture; set the encoder's fields=2");
  if (header.index.colour && header.index.colour->orientation != kUpright)
    fail(StatusCode::kInvalid,
         "it is to be shown turned or mirrored, which MXF cannot say; add videoflip before "
         "the encoder");
  if (const std::string problem = picture_problem(application_, picture, format_.rate, canvas);
      !problem.empty())
    fail(StatusCode::kInvalid, problem);
  if (const uint32_t rsiz = header.layout->size.rsiz;
      profile_of(rsiz) == Profile::kImf && header.layout->main_style.reversible != ((rsiz >> 4 & 15) == 0))
    fail(StatusCode::kInvalid,
         "classic IMF must be lossless with no cap, or lossy with one; set the encoder's bitrate");
  const Wrapping wrapping = is_dcp       ? Wrapping::kFrame
                            : has_fields ? Wrapping::kFieldsApart
                                         : Wrapping::kProgressive;
  const Rational& rate = format_.rate;
  file_.emplace(
      sink_, FileLayout{.application = application_,
                        .container = registered_label(
                            is_dcp ? 7 : 13, 0x0D010301020C0000 + (static_cast<uint64_t>(wrapping) << 8)),
                        .track_number = 0x15010801,
                        .edit_rate = rate,
                        .sample_rate = {rate.numerator * (picture.is_stereoscopic ? 2 : 1), rate.denominator},
                        .frame_rate = rate,
                        .start = format_.start,
                        .descriptors = picture_sets(application_, picture, header)});
}

WrittenTrack PictureWriter::finish() {
  if (!file_) fail(StatusCode::kInvalid, "no picture has come");
  return file_->finish();
}

}  // namespace j2kcuda::mxf
