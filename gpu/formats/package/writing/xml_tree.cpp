#include "formats/package/writing/xml_tree.h"

#include <libxml/parser.h>
#include <libxml/tree.h>

#include <ctime>

#include "io/files.h"

namespace j2kcuda::package {
namespace {

constexpr const char* kGroupsSpace = "http://www.smpte-ra.org/reg/395/2014/13/1/aaf";
constexpr const char* kElementsSpace = "http://www.smpte-ra.org/reg/335/2012";
constexpr const char* kTypesSpace = "http://www.smpte-ra.org/reg/2003/2012";

const xmlChar* xml_text(const char* text) { return reinterpret_cast<const xmlChar*>(text); }

// One that is not in force yet is declared at the root, with a prefix that is free there and here.
xmlNs* namespace_at(xmlNode* node, const char* space) {
  if (xmlNs* known = xmlSearchNsByHref(node->doc, node, xml_text(space))) return known;
  for (int number = 0;; ++number) {
    const std::string prefix = concat("n", number);
    if (xmlSearchNs(node->doc, node, xml_text(prefix.c_str())) == nullptr)
      return xmlNewNs(xmlDocGetRootElement(node->doc), xml_text(space), xml_text(prefix.c_str()));
  }
}

void add_parts(const XmlNode& parent, const XmlElement& element, const char* space) {
  const XmlNode node = parent.add(element.name, element.text, space);
  for (const XmlElement& part : element.children) add_parts(node, part, kTypesSpace);
}

}  // namespace

XmlNode XmlNode::add(const std::string& name, const std::string& text, const char* space) const {
  xmlNode* child = xmlNewTextChild(node_, space != nullptr ? namespace_at(node_, space) : node_->ns,
                                   xml_text(name.c_str()), text.empty() ? nullptr : xml_text(text.c_str()));
  if (child == nullptr) throw std::bad_alloc();
  return XmlNode(child);
}

void XmlNode::add_property(const mxf::Property& property) const {
  add_parts(*this, property.xml, kElementsSpace);
}

void XmlNode::add_descriptor(std::span<const mxf::Set> sets) const {
  const XmlNode descriptor = add(sets[0].name, "", kGroupsSpace);
  for (const mxf::Property& property : sets[0].properties) descriptor.add_property(property);
  for (size_t i = 1; i < sets.size(); ++i)
    descriptor.find("SubDescriptors")->add_descriptor(sets.subspan(i, 1));
}

void XmlNode::add_hash_algorithm() const {
  add("HashAlgorithm").set_attribute("Algorithm", "http://www.w3.org/2000/09/xmldsig#sha1");
}

void XmlNode::set_attribute(const char* name, const char* value) const {
  xmlSetProp(node_, xml_text(name), xml_text(value));
}

void XmlNode::set_schema_type(const char* type) const {
  xmlSetNsProp(node_, namespace_at(node_, "http://www.w3.org/2001/XMLSchema-instance"), xml_text("type"),
               xml_text(type));
}

void XmlNode::set_text(const std::string& text) const {
  xmlNodeSetContent(node_, nullptr);
  xmlNodeAddContent(node_, xml_text(text.c_str()));
}

void XmlNode::remove() const {
  xmlUnlinkNode(node_);
  xmlFreeNode(node_);
}

void XmlNode::rename_namespace(std::string_view from, const char* to) const {
  for (xmlNs* space = node_->nsDef; space != nullptr; space = space->next) {
    if (space->href == nullptr || reinterpret_cast<const char*>(space->href) != from) continue;
    xmlFree(const_cast<xmlChar*>(space->href));
    space->href = xmlStrdup(xml_text(to));
  }
}

std::string_view XmlNode::name() const { return reinterpret_cast<const char*>(node_->name); }

std::string XmlNode::text() const {
  const std::unique_ptr<xmlChar, xmlFreeFunc> content(xmlNodeGetContent(node_), xmlFree);
  std::string text = content ? reinterpret_cast<const char*>(content.get()) : "";
  trim_xml_space(text);
  return text;
}

std::vector<XmlNode> XmlNode::children() const {
  std::vector<XmlNode> nodes;
  for (xmlNode* child = xmlFirstElementChild(node_); child != nullptr; child = xmlNextElementSibling(child))
    nodes.emplace_back(child);
  return nodes;
}

std::optional<XmlNode> XmlNode::find(std::string_view child) const {
  const std::vector<XmlNode> nodes = children();
  const auto found = std::ranges::find(nodes, child, &XmlNode::name);
  return found != nodes.end() ? std::optional(*found) : std::nullopt;
}

void XmlNode::visit(const std::function<void(const XmlNode&)>& visitor) const {
  visitor(*this);
  for (const XmlNode& child : children()) child.visit(visitor);
}

XmlTree::XmlTree(const char* root_name, const char* space)
    : document_(xmlNewDoc(xml_text("1.0")), xmlFreeDoc) {
  xmlNode* node = document_ ? xmlNewDocNode(document_.get(), nullptr, xml_text(root_name), nullptr) : nullptr;
  if (node == nullptr) throw std::bad_alloc();
  xmlDocSetRootElement(document_.get(), node);
  xmlSetNs(node, xmlNewNs(node, xml_text(space), nullptr));
}

XmlTree::XmlTree(const std::filesystem::path& path) : document_(nullptr, xmlFreeDoc) {
  const std::vector<uint8_t> bytes = read_file(path);
  read_xml(MemorySource(bytes));  // It enforces the limits, and refuses entities.
  document_.reset(
      xmlReadMemory(reinterpret_cast<const char*>(bytes.data()), static_cast<int>(bytes.size()), nullptr,
                    nullptr, XML_PARSE_NONET | XML_PARSE_NOBLANKS | XML_PARSE_NOERROR | XML_PARSE_NOWARNING));
  if (!document_) fail(StatusCode::kInvalid, "it is not well-formed XML");
}

XmlNode XmlTree::root() const { return XmlNode(xmlDocGetRootElement(document_.get())); }

void XmlTree::save(const std::filesystem::path& path) const {
  xmlChar* text = nullptr;
  int size = 0;
  xmlDocDumpFormatMemoryEnc(document_.get(), &text, &size, "UTF-8", 1);
  const std::unique_ptr<xmlChar, xmlFreeFunc> owner(text, xmlFree);
  if (!owner) throw std::bad_alloc();
  write_whole_file(path, {text, static_cast<size_t>(size)});
}

std::string date_now() {
  const time_t now = time(nullptr);
  tm utc{};
  std::array<char, 32> text{};
  return {text.data(), strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%S+00:00", gmtime_r(&now, &utc))};
}

}  // namespace j2kcuda::package
