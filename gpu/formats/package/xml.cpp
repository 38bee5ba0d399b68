#include "formats/package/xml.h"

#include <libxml/parser.h>

#include <memory>
#include <mutex>

#include "runtime/error.h"

namespace j2kcuda::package {
namespace {

std::string_view view_of(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

class TreeBuilder {
 public:
  explicit TreeBuilder(bool stops_at_root) : stops_at_root_(stops_at_root) {
    static std::once_flag once;
    std::call_once(once, xmlInitParser);
    xmlSAXHandler handler{};
    handler.initialized = XML_SAX2_MAGIC;
    handler.serror = [](void*, auto) {};
    handler.internalSubset = [](void* self, const xmlChar* root, const xmlChar*, const xmlChar*) {
      static_cast<TreeBuilder*>(self)->refuse_type(view_of(root));
    };
    handler.startElementNs = [](void* self, const xmlChar* name, const xmlChar*, const xmlChar* space,
                                int declared, const xmlChar**, int, int, const xmlChar**) {
      static_cast<TreeBuilder*>(self)->open(view_of(name), space, declared);
    };
    handler.endElementNs = [](void* self, const xmlChar*, const xmlChar*, const xmlChar*) {
      static_cast<TreeBuilder*>(self)->close();
    };
    handler.characters = handler.cdataBlock =
        handler.ignorableWhitespace = [](void* self, const xmlChar* text, int length) {
          static_cast<TreeBuilder*>(self)->add_text(
              {reinterpret_cast<const char*>(text), static_cast<size_t>(length)});
        };
    parser_.reset(xmlCreatePushParserCtxt(&handler, this, nullptr, 0, nullptr));
    if (!parser_) throw std::bad_alloc();
    xmlCtxtUseOptions(parser_.get(), XML_PARSE_NONET);
  }

  // The chunks grow, since libxml2 scans an unfinished piece of markup again with each.
  void read(const ByteSource& source) {
    const size_t size = std::min(source.size(), kMaxXmlBytes);
    std::vector<uint8_t> chunk;
    for (size_t at = 0; at < size && !has_stopped_; at += chunk.size()) {
      chunk.resize(std::min(size - at, std::max<size_t>(3 * at, 4096)));
      source.read(at, chunk);
      if (at > 0 || !stops_at_root_) count_attributes(chunk);
      const int result = xmlParseChunk(parser_.get(), reinterpret_cast<const char*>(chunk.data()),
                                       static_cast<int>(chunk.size()), at + chunk.size() == size ? 1 : 0);
      if (!failure_.ok()) throw Error(failure_.code, failure_.message);
      if (result != 0 && !has_stopped_) fail_to_parse();
    }
    if (document.name.empty() || (!open_.empty() && !has_stopped_))
      fail(StatusCode::kInvalid, "it is empty or cut short");
  }

  XmlDocument document;

 private:
  struct Open {
    XmlElement* element;
    const xmlChar* space;  // libxml2 keeps one copy of each.
    size_t namespaces;
  };

  [[noreturn]] void fail_to_parse() const {
    const xmlError* error = xmlCtxtGetLastError(parser_.get());
    std::string reason = error != nullptr && error->message != nullptr ? error->message : "";
    reason.erase(std::min({reason.find('\n'), reason.size(), size_t{200}}));
    fail(StatusCode::kInvalid, "it is not well-formed XML at line ", error != nullptr ? error->line : 1, " (",
         reason, ")");
  }

  // libxml2 takes quadratic time over an element's attributes, before it tells of them.
  void count_attributes(std::span<const uint8_t> bytes) {
    for (const uint8_t byte : bytes) {
      if (byte == '<') assignments_ = 0;
      if (byte == '=' && last_byte_ != '=' && ++assignments_ > kMaxXmlAttributes)
        fail(StatusCode::kTooLarge, "an element has more than ", kMaxXmlAttributes, " attributes");
      if (byte != 0) last_byte_ = byte;
    }
  }

  // No exception may pass through libxml2.
  template <class Work>
  void attempt(Work work) {
    if (has_stopped_) return;
    failure_ = guarded(work);
    has_stopped_ = !failure_.ok() || (stops_at_root_ && !document.name.empty());
    if (has_stopped_) xmlStopParser(parser_.get());
  }

  void refuse_type(std::string_view root) {
    attempt([&] {
      document.name = root.substr(root.find(':') + 1);
      fail(StatusCode::kUnsupported, "it has a DOCTYPE, which is refused since it could define entities");
    });
  }

  void open(std::string_view name, const xmlChar* space, size_t declared) {
    attempt([&] {
      const size_t namespaces = declared + (open_.empty() ? 0 : open_.back().namespaces);
      if (open_.size() == kMaxXmlDepth)
        fail(StatusCode::kTooLarge, "it is nested more than ", kMaxXmlDepth, " deep");
      if (++elements_ > kMaxXmlElements)
        fail(StatusCode::kTooLarge, "it has more than ", kMaxXmlElements, " elements");
      if (namespaces > kMaxXmlAttributes)
        fail(StatusCode::kTooLarge, "it has more than ", kMaxXmlAttributes, " namespaces");
      if (open_.empty()) document.root_namespace = view_of(space);
      XmlElement& element = open_.empty() ? document : open_.back().element->children.emplace_back();
      element.name = name;
      element.is_extension = !open_.empty() && space != open_.back().space && space != open_.front().space;
      open_.push_back({&element, space, namespaces});
    });
  }

  void close() {
    if (has_stopped_ || open_.empty()) return;
    trim_xml_space(open_.back().element->text);
    open_.pop_back();
  }

  void add_text(std::string_view text) {
    attempt([&] {
      if (!open_.empty() && open_.back().element->children.empty()) open_.back().element->text += text;
    });
  }

  const bool stops_at_root_;
  std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser_{nullptr, xmlFreeParserCtxt};
  std::vector<Open> open_;
  size_t elements_ = 0;
  size_t assignments_ = 0;
  uint8_t last_byte_ = 0;
  bool has_stopped_ = false;
  Status failure_;
};

}  // namespace

const XmlElement* XmlElement::find(std::string_view child) const {
  const auto found = std::ranges::find_if(
      children, [&](const XmlElement& element) { return element.name == child && !element.is_extension; });
  return found != children.end() ? &*found : nullptr;
}

const XmlElement& XmlElement::operator[](std::string_view child) const {
  static const XmlElement absent;
  const XmlElement* found = find(child);
  return found != nullptr ? *found : absent;
}

XmlDocument read_xml(const ByteSource& source) {
  if (source.size() > kMaxXmlBytes) fail(StatusCode::kTooLarge, "it has more than ", kMaxXmlBytes, " bytes");
  TreeBuilder builder(false);
  builder.read(source);
  return std::move(builder.document);
}

std::string xml_root_name(const ByteSource& source) {
  TreeBuilder builder(true);
  guarded([&] { builder.read(source); });
  return builder.document.name;
}

void trim_xml_space(std::string& text) {
  constexpr const char* kSpace = " \t\r\n";
  text.erase(text.find_last_not_of(kSpace) + 1);
  text.erase(0, text.find_first_not_of(kSpace));
}

std::string quoted_text(std::string_view text) {
  constexpr size_t kLongest = 160;
  size_t length = std::min(text.size(), kLongest);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return concat('"', text.substr(0, length), length < text.size() ? "..." : "", '"');
}

}  // namespace j2kcuda::package
