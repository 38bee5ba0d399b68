// XML documents as small trees of names and text. libxml2 parses them, and never loads anything else.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.h"

namespace j2kcuda::package {

constexpr size_t kMaxXmlBytes = 16 << 20;
constexpr size_t kMaxXmlDepth = 64;
constexpr size_t kMaxXmlElements = 500'000;
constexpr size_t kMaxXmlAttributes = 128;  // Of one element; also the namespaces in force at once.

struct XmlElement {
  std::string name;  // Without its prefix.
  std::string text;  // Without the white space around it.
  std::vector<XmlElement> children;
  bool is_extension = false;  // Its namespace is neither its parent's nor the root's.

  // The first child of that name that is no extension, or null.
  [[nodiscard]] const XmlElement* find(std::string_view child) const;
  // The same, but an element with nothing in it if there is none.
  [[nodiscard]] const XmlElement& operator[](std::string_view child) const;
};

struct XmlDocument : XmlElement {
  std::string root_namespace;
};

// Throws.
XmlDocument read_xml(const ByteSource& source);

// Reads little more than it must. Empty if the source is no XML.
std::string xml_root_name(const ByteSource& source);

// Removes the white space around it.
void trim_xml_space(std::string& text);

// Between quotes, and shortened if it is long.
std::string quoted_text(std::string_view text);

}  // namespace j2kcuda::package
