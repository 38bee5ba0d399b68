// The info subcommand, which prints a description as JSON or for a reader.
#include <algorithm>
#include <iomanip>
#include <iostream>

#include "cli/descriptions.h"
#include "cli/source_frame.h"
#include "formats/j2k/colour/colorimetry_names.h"
#include "formats/package/delivery.h"
#include "io/files.h"

namespace j2kcuda::cli {
namespace {

template <class Part>
auto plain(const Part& part) {
  if constexpr (std::is_same_v<Part, Json>) {
    return part.is_string() ? part.template get<std::string>() : part.dump();
  } else {
    return concat(part);
  }
}

template <class... Parts>
std::string words(const Parts&... parts) {
  return concat(plain(parts)...);
}

template <class... Parts>
void print(const std::string& label, const Parts&... parts) {
  print_line(std::cout, std::left, std::setw(14), label, words(parts...));
}

std::string listed(const Json& items, const char* before_each) {
  std::string text;
  for (const Json& item : items) text += words(before_each, item);
  return text;
}

std::string size_of(const Json& item) { return words(item["width"], "x", item["height"]); }

void print_picture(const Json& picture) {
  print("format", picture["format"], ", ", picture["bytes"], " bytes");
  print("size", size_of(picture),
        picture["x"] != 0 || picture["y"] != 0 ? words(" at ", picture["x"], ",", picture["y"]) : "");
  const Json& components = picture["components"];
  for (auto first = components.begin(); first != components.end();) {
    const auto end =
        std::find_if(first, components.end(), [&](const Json& other) { return other != *first; });
    print(first == components.begin() ? "components" : "", end - first, " x ", first->at("depth"), "-bit ",
          first->at("signed") ? "signed" : "unsigned", ", ", size_of(*first));
    first = end;
  }
  print("colour", picture["colour"]["summary"]);
  if (picture["colour"].contains("assumption")) print("", picture["colour"]["assumption"]);
  print("profile", picture["profile"], " (Rsiz 0x", Hex{picture["rsiz"].get<uint32_t>()}, ")");
  const Json& tiles = picture["tiles"];
  print("tiles", tiles["count"], tiles["count"] > 1 ? words(" of ", size_of(tiles)) : "");
  print("tile-parts", tiles["parts"]);
  print("wavelet", picture["reversible"] ? "5/3 reversible" : "9/7 irreversible", ", ", picture["levels"],
        " levels", picture["component_transform"] ? ", component transform" : "");
  print("blocks", size_of(picture["blocks"]), ", ", picture["blocks"]["coder"],
        listed(picture["blocks"]["modes"], ", "));
  print("progression", picture["progression"]);
  print("layers", picture["layers"]);
  for (const Json& comment : picture["comments"]) print("comment", comment);
}

void print_tracks(const Json& tracks) {
  for (const Json& track : tracks) {
    if (track["kind"] == "picture") {
      print("picture", size_of(track), ", ", track["scan"], track["stereoscopic"] ? ", stereoscopic, " : ", ",
            track["frames"], " frames",
            track.contains("frame_rate") ? words(" at ", track["frame_rate"]) : "");
    } else {
      print("sound", track["channels"], " x ", track["bits"], "-bit at ", track["sample_rate"], " Hz, ",
            track["samples"], " samples", track["labels"].empty() ? "" : ":", listed(track["labels"], " "),
            track.contains("language") ? words(", ", track["language"]) : "");
    }
    if (track.contains("mastering_luminance"))
      print("mastered for", track["mastering_luminance"][0], " to ", track["mastering_luminance"][1],
            " cd/m2");
    if (track.contains("key_id")) print("encrypted", "key id ", track["key_id"]);
  }
}

void print_first_frame(const Json& tracks) {
  if (tracks.empty() || !tracks[0].contains("first_frame")) return;
  std::cout << "\nThe first frame:\n";
  print_picture(tracks[0]["first_frame"]);
}

void print_composition(const Json& composition) {
  print("title", composition["title"]);
  print("playlist", composition["id"]);
  print("format", composition["standard"],
        !plain(composition["content_kind"]).empty() ? words(", ", composition["content_kind"]) : "");
  print("length", composition["frames"], " frames at ", composition["frame_rate"], ", from ",
        composition["timecode"]);
  print_tracks(composition["tracks"]);
  for (const Json& id : composition["key_ids"]) print("encrypted", "key id ", id);
  for (int number = 1; const Json& segment : composition["segments"])
    print(concat(composition["standard"] == "IMF" ? "segment " : "reel ", number++), segment["frames"],
          " frames from frame ", segment["start"]);
  for (const Json& marker : composition["markers"])
    print("marker", marker["label"], " at frame ", marker["frame"]);
  for (const Json& kind : composition["not_rendered"]) print("not rendered", kind);
  print_first_frame(composition["tracks"]);
}

void print_description(const Json& description) {
  if (description["type"] == "picture") {
    print_picture(description);
  } else if (description["type"] == "track") {
    print("format", "MXF, ", description["bytes"], " bytes");
    print("id", description["id"]);
    print_tracks(description["tracks"]);
    print_first_frame(description["tracks"]);
  } else {
    for (const char* gap = ""; const Json& composition : description["compositions"]) {
      std::cout << std::exchange(gap, "\n");
      print_composition(composition);
    }
  }
  for (const Json& problem : description["problems"])
    print(description["type"] == "picture" ? "damage" : "problem", problem);
}

}  // namespace

int run_info(const DecodeArguments& arguments, bool prints_json) {
  const Json description = package::names_package(arguments.input) ? describe_package(arguments)
                           : is_track(arguments.input)
                               ? describe_track(arguments)
                               : describe_picture(read_file(arguments.input),
                                                  {.forced = parse_override(arguments.colour.colorimetry)},
                                                  arguments.options.max_pixels);
  if (prints_json) {
    std::cout << description.dump(2, ' ', true, Json::error_handler_t::replace) << "\n";
  } else {
    print_description(description);
  }
  return description["problems"].empty() ? 0 : kExitDamaged;
}

}  // namespace j2kcuda::cli
