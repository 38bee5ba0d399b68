#include "formats/encryption/keys.h"

#include <cerrno>

#include "formats/encryption/kdm.h"
#include "formats/package/context.h"
#include "io/file_source.h"

namespace j2kcuda::encryption {
namespace {

// Without the C library's buffers, which are not wiped. It may be a pipe, but one with no writer is empty.
Secret read_secret(const std::string& path, size_t most_bytes) {
  Secret room(most_bytes + 1);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ssize_t count = descriptor >= 0 && fcntl(descriptor, F_SETFL, 0) == 0 ? 1 : -1;
  size_t size = 0;
  while (count > 0 && size < room.size()) {
    count = read(descriptor, room.data() + size, room.size() - size);
    size += std::max<ssize_t>(count, 0);
  }
  const int reason = errno;
  if (descriptor >= 0) close(descriptor);
  if (count < 0) fail(StatusCode::kBadArgument, "it cannot be read: ", std::strerror(reason));
  if (size > most_bytes) fail(StatusCode::kTooLarge, "it has more than ", most_bytes, " bytes");
  return Secret(room.bytes().first(size));
}

std::string_view take_word(std::string_view& line) {
  constexpr const char* kSeparators = " \t,;:=\"'";
  constexpr size_t kPrefix = std::string_view("urn:uuid:").size();
  line.remove_prefix(std::min(line.find_first_not_of(kSeparators), line.size()));
  const bool has_prefix = line.starts_with('u') || line.starts_with('U');
  const std::string_view word = line.substr(0, line.find_first_of(kSeparators, has_prefix ? kPrefix : 0));
  line.remove_prefix(word.size());
  return word;
}

bool read_hex(std::string_view digits, Secret& key) {
  if (digits.starts_with("0x")) digits.remove_prefix(2);
  if (digits.size() != 2 * key.size()) return false;
  for (size_t i = 0; i < key.size(); ++i) {
    const char* pair = digits.data() + 2 * i;
    if (std::from_chars(pair, pair + 2, key.data()[i], 16).ptr != pair + 2) return false;
  }
  return true;
}

}  // namespace

void Keys::add(const Uuid& id, Bytes key) {
  if (!std::ranges::equal(keys_.try_emplace(id, key).first->second.bytes(), key))
    fail(StatusCode::kBadArgument, "it gives one key id two different keys");
}

Bytes Keys::of(const Uuid& id) const {
  const auto found = keys_.find(id);
  if (found != keys_.end()) return found->second.bytes();
  fail(StatusCode::kBadArgument, "its essence is encrypted with key id ", package::uuid_text(id),
       keys_.empty() ? "; give a key-file, or a kdm and its private-key"
                     : ", which is not among the keys that were given");
}

void read_key_file(Bytes bytes, Keys& keys) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.find('\0') != std::string_view::npos)
    fail(StatusCode::kBadArgument, "it is not plain text; save it as ASCII or UTF-8, not UTF-16");
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
    line = line.substr(0, line.find('#'));
    const std::string_view first = take_word(line);
    if (first.empty()) continue;
    const std::optional<Uuid> id = package::parse_uuid(first);
    Secret key(kKeyBytes);
    if (!id || !read_hex(take_word(line), key) || !take_word(line).empty())
      fail(StatusCode::kBadArgument, "line ", number,
           " is not a key id and then a key of 32 hexadecimal digits");
    keys.add(*id, key.bytes());
  }
  if (keys.size() == 0) fail(StatusCode::kBadArgument, "it holds no key");
}

Keys load_keys(const KeySettings& settings, const Uuid& needed) {
  const std::string start =
      concat("its essence is encrypted with key id ", package::uuid_text(needed), ", and ");
  constexpr size_t kMaxSecretBytes = 1 << 20;
  if (settings.kdm.empty() != settings.private_key.empty())
    fail(StatusCode::kBadArgument, start + "kdm and private-key must be given together");
  Keys keys;
  if (!settings.key_file.empty()) {
    package::in_context(start + "the key-file cannot be used", [&] {
      read_key_file(read_secret(settings.key_file, kMaxSecretBytes).bytes(), keys);
    });
  }
  if (settings.kdm.empty()) return keys;
  std::optional<PrivateKey> recipient;
  package::in_context(start + "the private-key cannot be used",
                      [&] { recipient.emplace(read_secret(settings.private_key, kMaxSecretBytes).bytes()); });
  package::in_context(start + "the KDM cannot be used", [&] {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    read_kdm(package::read_xml(MemorySource(read_secret(settings.kdm, kMaxKdmBytes).bytes())), *recipient,
             settings.checks_dates ? std::optional(now) : std::nullopt, keys);
  });
  return keys;
}

}  // namespace j2kcuda::encryption
