#include "cli/converter.h"

#include <cmath>

#include "cli/files.h"
#include "cli/pictures.h"
#include "cli/verification.h"
#include "codestream/jpeg.h"
#include "codestream/profiles.h"
#include "runtime/error.h"

namespace j2kcuda::cli {
namespace {

Container container_for(const Task& task) {
  return kind_of(task.output) == FileKind::kFile ? Container::kFile : Container::kCodestream;
}

}  // namespace

Converter::Converter(const ConvertArguments& arguments, const Options& options)
    : arguments_(arguments), transcoder_(options), encoder_(options), decoder_(options) {}

Outcome Converter::convert(const Task& task) {
  Outcome outcome;
  const Status failure = guarded([&] {
    if (!task.problem.empty()) fail(StatusCode::kBadArgument, task.problem);
    const std::vector<uint8_t> source = read_file(task.input);
    const Transcoded result =
        arguments_.encodes && !is_jpeg(source) ? encode(source, task) : transcode(source, task);
    outcome = {result.status, result.note, source.size(), result.bytes.size()};
    if (!result.status.has_picture()) return;
    if (arguments_.verifies) outcome.psnr = verify(result, source);
    write_whole_file(task.output, result.bytes);
  });
  // A source too damaged to verify has no result either.
  if (!failure.ok())
    outcome.status = {failure.has_picture() ? StatusCode::kInvalid : failure.code, failure.message};
  return outcome;
}

Transcoded Converter::transcode(Bytes source, const Task& task) {
  const EncodeSettings& coding = arguments_.coding;
  if (coding != EncodeSettings{.coder = coding.coder,
                               .max_bytes = coding.max_bytes,
                               .quality = coding.quality,
                               .frame_rate = coding.frame_rate})
    fail(StatusCode::kBadArgument,
         "a JPEG is transcoded, for which only --coder, --quality and --max-bytes apply");
  const Format format = kind_of(task.output) == FileKind::kJpeg            ? Format::kJpeg
                        : coder_for(arguments_, task.output) == Coder::kHt ? Format::kHt
                                                                           : Format::kClassic;
  const Compressed picture{source,
                           {format, arguments_.strict, coding.quality, coding.max_bytes, arguments_.reduce,
                            container_for(task), coding.frame_rate, arguments_.colour}};
  return std::move(transcoder_.transcode({&picture, 1}).front());
}

Transcoded Converter::encode(Bytes source, const Task& task) {
  const RawFile file = read_raw_file(source, arguments_.options.max_pixels);
  RawPicture picture{.width = file.width,
                     .height = file.height,
                     .memory = file.samples.data(),
                     .size = file.samples.size(),
                     .depth = file.depth,
                     .colour = file.channels < 3 ? RawColour::kGrey : RawColour::kRgb,
                     .on_host = true,
                     .settings = arguments_.coding};
  for (int c = 0; c < file.channels; ++c)
    picture.components.push_back(
        {c * file.sample_bytes(), file.row_bytes(), static_cast<size_t>(file.channels)});
  picture.settings.coder = coder_for(arguments_, task.output);
  picture.settings.container = container_for(task);
  Encoded encoded = std::move(encoder_.encode({&picture, 1}).front());
  return {std::move(encoded.status), std::move(encoded.bytes), file.note};
}

double Converter::verify(const Transcoded& result, Bytes source) {
  const EncodeSettings& coding = arguments_.coding;
  const bool is_lossy = coding.quality != 0 || coding.psnr != 0 || coding.max_bytes != 0 ||
                        is_cinema(coding.profile) || coding.profile == Profile::kBroadcast ||
                        is_jpeg(result.bytes) || !result.status.ok();
  const double psnr = compare_with_source(decoder_, result.bytes, source, arguments_.reduce,
                                          arguments_.colour, arguments_.options.max_pixels);
  if (is_lossy ? psnr < arguments_.least_psnr : std::isfinite(psnr)) {
    fail(StatusCode::kInvalid, "verification failed: the result is at ", psnr,
         " dB from its source, and should be ",
         is_lossy ? concat("at ", arguments_.least_psnr, " or more (--min-psnr)") : "the same");
  }
  return psnr;
}

}  // namespace j2kcuda::cli
