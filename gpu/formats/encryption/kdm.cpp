#include "formats/encryption/kdm.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

namespace j2kcuda::encryption {
namespace {

// OpenSSL's queue of errors belongs to the thread, and would mislead its next user.
[[noreturn]] void fail_in_openssl(const char* reason) {
  ERR_clear_error();
  fail(StatusCode::kBadArgument, reason);
}

std::vector<uint8_t> decode_base64(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  std::vector<uint8_t> bytes(text.size());
  const int count = EVP_DecodeBlock(bytes.data(), reinterpret_cast<const uint8_t*>(text.data()),
                                    static_cast<int>(text.size()));
  const int padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  if (count <= padding) fail(StatusCode::kInvalid, "one of its keys is not in base64");
  bytes.resize(count - padding);
  return bytes;
}

// As in 2018-01-07T00:00:00+01:00.
struct Date {
  explicit Date(Bytes bytes) : text(bytes.begin(), bytes.end()) {
    using namespace std::chrono;
    constexpr std::string_view kForm = "0000-00-00T00:00:00+00:00";
    const auto shape = [](char letter) {
      return letter >= '0' && letter <= '9' ? '0' : letter == '-' ? '+' : letter;
    };
    // Some writers give UTC as Z, and fill the rest.
    if (text[19] == 'Z') text.replace(19, 6, "+00:00");
    if (!std::ranges::equal(text, kForm, {}, shape, shape))
      fail(StatusCode::kInvalid, "one of its keys has no readable dates");
    const auto number = [&](size_t at, size_t digits) { return std::stoi(text.substr(at, digits)); };
    const minutes zone = hours(number(20, 2)) + minutes(number(23, 2));
    const year_month_day day = year(number(0, 4)) / number(5, 2) / number(8, 2);
    if (!day.ok()) fail(StatusCode::kInvalid, "one of its keys has the date ", text);
    time = sys_days(day) + hours(number(11, 2)) + minutes(number(14, 2)) + seconds(number(17, 2)) -
           (text[19] == '+' ? zone : -zone);
  }

  std::string text;
  std::chrono::sys_seconds time;
};

void collect_ciphers(const package::XmlElement& element, std::vector<const std::string*>& ciphers) {
  if (element.name == "EncryptedKey") return ciphers.push_back(&element["CipherData"]["CipherValue"].text);
  for (const package::XmlElement& child : element.children) collect_ciphers(child, ciphers);
}

}  // namespace

PrivateKey::PrivateKey(Bytes pem) {
  const Owned<BIO, BIO_free> in(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  bool is_protected = false;
  const auto refuse_passphrase = [](char*, int, int, void* asked) {
    *static_cast<bool*>(asked) = true;
    return -1;
  };
  if (in) key_.reset(PEM_read_bio_PrivateKey(in.get(), nullptr, refuse_passphrase, &is_protected));
  if (is_protected) fail_in_openssl("it needs a passphrase; give it through a pipe from \"openssl pkey\"");
  if (!key_ || EVP_PKEY_is_a(key_.get(), "RSA") == 0) fail_in_openssl("it is no RSA private key in PEM form");
}

Secret PrivateKey::decrypt(Bytes block) const {
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new(key_.get(), nullptr));
  Secret room(EVP_PKEY_get_size(key_.get()));
  size_t size = room.size();
  if (!context || EVP_PKEY_decrypt_init(context.get()) <= 0 ||
      EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_OAEP_PADDING) <= 0 ||
      EVP_PKEY_decrypt(context.get(), room.data(), &size, block.data(), block.size()) <= 0)
    fail_in_openssl("it was made for another private key, or is damaged");
  return Secret(room.bytes().first(size));
}

void read_key_block(Bytes block, std::optional<std::chrono::sys_seconds> now, Keys& keys) {
  constexpr Uuid kStructure{0xF1DC124460169A0E, 0x85BC300642F866AB};
  constexpr size_t kBytesWithoutType = 134;
  constexpr size_t kDateBytes = 25;
  ByteReader in(block, "key block");
  if ((block.size() != kBytesWithoutType && block.size() != kBytesWithoutType + 4) ||
      Uuid::read(in) != kStructure)
    fail(StatusCode::kInvalid, "one of its keys is not in the form of SMPTE ST 430-1");
  in.take(20 + 16 + block.size() -
          kBytesWithoutType);  // The signer's thumbprint, the playlist's id, the type.
  const Uuid id = Uuid::read(in);
  const Bytes dates = in.take(2 * kDateBytes);
  if (now) {
    const Date from(dates.first(kDateBytes));
    const Date until(dates.last(kDateBytes));
    if (*now < from.time || *now > until.time) {
      fail(StatusCode::kBadArgument, *now < from.time ? "it is not valid yet" : "it has expired",
           "; its dates are ", from.text, " to ", until.text,
           ", and check-kdm-dates=false (--no-check-kdm-dates) ignores them");
    }
  }
  keys.add(id, in.take(kKeyBytes));
}

void read_kdm(const package::XmlDocument& kdm, const PrivateKey& recipient,
              std::optional<std::chrono::sys_seconds> now, Keys& keys) {
  std::vector<const std::string*> ciphers;
  collect_ciphers(kdm["AuthenticatedPrivate"], ciphers);
  if (kdm.name != "DCinemaSecurityMessage" || ciphers.empty())
    fail(StatusCode::kInvalid, "it is no KDM, or holds no key");
  if (ciphers.size() > kMaxKdmKeys) fail(StatusCode::kTooLarge, "it has more than ", kMaxKdmKeys, " keys");
  for (const std::string* cipher : ciphers)
    read_key_block(recipient.decrypt(decode_base64(*cipher)).bytes(), now, keys);
}

}  // namespace j2kcuda::encryption
