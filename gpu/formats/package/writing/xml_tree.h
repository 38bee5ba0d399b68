// XML documents that are made or changed, over libxml2's trees. Text is always escaped.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "formats/mxf/writing/sets.h"

struct _xmlDoc;   // NOLINT(bugprone-reserved-identifier)
struct _xmlNode;  // NOLINT(bugprone-reserved-identifier)

namespace j2kcuda::package {

// An element. Its tree must outlive it.
class XmlNode {
 public:
  explicit XmlNode(_xmlNode* node) : node_(node) {}

  // A last child, in this element's namespace unless another is given.
  XmlNode add(const std::string& name, const std::string& text = "", const char* space = nullptr) const;
  // The same, but it returns this element.
  template <class Value>
  const XmlNode& with(const std::string& name, const Value& value) const {
    add(name, concat(value));
    return *this;
  }
  // A property of a descriptor, as RegXML (SMPTE ST 2001-1).
  void add_property(const mxf::Property& property) const;
  // A descriptor with its sub-descriptors.
  void add_descriptor(std::span<const mxf::Set> sets) const;
  void add_hash_algorithm() const;

  void set_attribute(const char* name, const char* value) const;
  void set_schema_type(const char* type) const;
  void set_text(const std::string& text) const;
  void remove() const;
  // Changes the namespaces that this element declares.
  void rename_namespace(std::string_view from, const char* to) const;

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] std::string text() const;  // Without the white space around it.
  [[nodiscard]] std::vector<XmlNode> children() const;
  [[nodiscard]] std::optional<XmlNode> find(std::string_view child) const;
  // It and all below it, parents first.
  void visit(const std::function<void(const XmlNode&)>& visitor) const;

 private:
  _xmlNode* node_;
};

class XmlTree {
 public:
  XmlTree(const char* root_name, const char* space);
  // Throws for what read_xml refuses.
  explicit XmlTree(const std::filesystem::path& path);

  [[nodiscard]] XmlNode root() const;
  // The file gets its name only when it is whole. Throws.
  void save(const std::filesystem::path& path) const;

 private:
  std::unique_ptr<_xmlDoc, void (*)(_xmlDoc*)> document_;
};

inline std::string urn_text(const Uuid& id) { return "urn:uuid:" + uuid_text(id); }
std::string date_now();

}  // namespace j2kcuda::package
