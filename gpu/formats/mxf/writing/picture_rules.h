// Which pictures a DCP (SMPTE ST 429-2) and IMF Application 2E (ST 2067-21) may hold.
#pragma once

#include "formats/j2k/header.h"
#include "formats/mxf/track.h"

namespace j2kcuda::mxf {

enum class Application { kDcp, kImf };

// The one that a codestream of such a track must meet.
Profile required_profile(Application application, const Header& header);

// Whether the main header has the progression RPCL, which IMF wants for HT.
bool is_in_rpcl(const Header& header);

// The rate at which the byte caps apply to each codestream.
FrameRate codestream_rate(const Rational& frame_rate, size_t codestreams_per_frame);

// What is forbidden about its size, rate or colour, and what to change. Empty if nothing is.
std::string picture_problem(Application application, const Picture& picture, const Rational& rate,
                            const Canvas& canvas);

// Throws, with the rules, if the codestream breaks the profile.
void require_profile(const Header& header, Profile profile, FrameRate rate, const char* advice);

// Byte 14 of the label for each part of a signal that IMF allows, and else 0.
uint8_t primaries_byte(const Signal& signal);
uint8_t transfer_byte(const Signal& signal);
uint8_t matrix_byte(const Signal& signal);

// The one or two codestreams in the bytes of a frame.
std::vector<Bytes> codestreams_in(Bytes frame, bool may_be_two);

}  // namespace j2kcuda::mxf
