#include "formats/package/writing/migration.h"

#include <condition_variable>
#include <deque>
#include <future>

#include "formats/package/context.h"
#include "formats/package/delivery.h"
#include "formats/package/packing_list.h"
#include "formats/package/track_file.h"
#include "formats/package/writing/xml_tree.h"
#include "io/output_file.h"

namespace j2kcuda::package {
namespace {

// The documents that name ids. Each kind may hold the hashes of those before it.
constexpr std::array kDocumentRoots{kPlaylistRoot, "OutputProfileList", "SidecarCompositionMap",
                                    kPackingListRoot};

std::optional<Uuid> id_in(const XmlNode& parent, std::string_view child) {
  const std::optional<XmlNode> node = parent.find(child);
  return node ? parse_uuid(node->text()) : std::nullopt;
}

void copy_whole(const std::filesystem::path& from, const std::filesystem::path& to) {
  const FileSource source(from, FileSource::kNoHelpers);
  OutputFile out(to);
  std::vector<uint8_t> piece;
  for (size_t at = 0; at < source.size(); at += piece.size()) {
    piece.resize(std::min<size_t>(source.size() - at, 4 << 20));
    source.read(at, piece);
    out.write(at, piece);
  }
  out.sync();
}

void describe_coding(const XmlNode& descriptor, const mxf::Coding& coding) {
  const auto remove = [](const XmlNode& set, const mxf::Field& field) {
    if (const std::optional<XmlNode> old = set.find(field.name)) old->remove();
  };
  descriptor.visit([&](const XmlNode& set) {
    if (set.name() == "RGBADescriptor" || set.name() == "CDCIDescriptor") {
      remove(set, coding.label.field);
      set.add_property(coding.label);
    }
    if (set.name() != "JPEG2000SubDescriptor") return;
    for (const mxf::Field& field : mxf::kHtFields) remove(set, field);
    for (const mxf::Property& property : coding.parameters) {
      remove(set, property.field);
      set.add_property(property);
    }
  });
}

// HT came with the 2021 edition of Application 2E, which rests on the core constraints of 2020.
void allow_ht(const XmlNode& playlist) {
  constexpr const char* kCore = "http://www.smpte-ra.org/ns/2067-2/2020";
  playlist.visit([](const XmlNode& node) {
    node.rename_namespace("http://www.smpte-ra.org/schemas/2067-2/2013", kCore);
    node.rename_namespace("http://www.smpte-ra.org/schemas/2067-2/2016", kCore);
    node.rename_namespace("http://www.smpte-ra.org/schemas/2067-3/2013",
                          "http://www.smpte-ra.org/schemas/2067-3/2016");
    if (node.find("TrackFileId") && node.find("Hash") && !node.find("HashAlgorithm"))
      node.add_hash_algorithm();
    if (node.name() != "ApplicationIdentification") return;
    std::istringstream names(node.text());
    std::string text;
    for (std::string name; names >> name;) {
      const bool is_older = name.find("/schemas/2067-20/") != std::string::npos ||
                            name.find("/schemas/2067-21/") != std::string::npos ||
                            name.ends_with("/2067-21/2020");
      text += concat(text.empty() ? "" : " ", is_older ? "http://www.smpte-ra.org/ns/2067-21/2021" : name);
    }
    node.set_text(text);
  });
}

class PackageMigration {
 public:
  PackageMigration(const std::filesystem::path& from, const std::filesystem::path& to)
      : from_(from), to_(to), delivery_({from}) {}
  PackageMigration(const PackageMigration&) = delete;
  PackageMigration& operator=(const PackageMigration&) = delete;
  ~PackageMigration() { is_cancelled_ = true; }

  std::string run(const RecodeTrack& recode) {
    survey();
    std::map<Uuid, std::vector<Digest>> listed;
    for (const PackedAsset& packed : read_packing_lists(delivery_.assets()))
      listed[packed.id].push_back(packed.digest);
    for (const MappedAsset& asset : delivery_.assets().own()) {
      in_background([this, &asset, digests = std::move(listed[asset.id])] {
        in_file(asset.path, [&] { require_digests(asset.path, digests, &is_cancelled_); });
      });
      if (pictures_.contains(asset.id)) {
        in_background([this, &asset, &recode] { migrate_picture(asset, recode); });
      } else if (!ids_.contains(asset.id)) {
        in_background([&asset, path = place_for(asset)] { copy_whole(asset.path, path); });
      }
    }
    for (; !work_.empty(); work_.pop_front()) work_.front().get();
    for (const char* root : kDocumentRoots) {
      for (const MappedAsset* asset : documents_[root]) {
        rewrite(asset->path, place_for(*asset));
        digests_[ids_.at(asset->id)] = digest_of(place_for(*asset));
      }
    }
    copy_unlisted();
    rewrite(asset_map_in(from_), to_ / "ASSETMAP.xml");
    return was_signed_ ? "its signatures are left out, since they would no longer hold" : "";
  }

 private:
  void survey() {
    if (!delivery_.failures().empty()) fail(delivery_.failures()[0].code, delivery_.failures()[0].message);
    for (const Composition& composition : delivery_.compositions()) {
      if (composition.standard != Standard::kImf)
        fail(StatusCode::kUnsupported, "it is a DCP, and cinema servers play only the classic coder");
    }
    for (const MappedAsset& asset : delivery_.assets().own()) in_file(asset.path, [&] { survey(asset); });
    for (const Composition& composition : delivery_.compositions()) {
      for (const Segment& segment : composition.segments) {
        for (const Resource& resource : segment.pictures) {
          if (!pictures_.contains(resource.file))
            fail(StatusCode::kUnsupported, "it holds no JPEG 2000 track ", uuid_text(resource.file),
                 ", which its playlist plays; a supplemental package cannot be migrated");
        }
      }
    }
  }

  void survey(const MappedAsset& asset) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(asset.path, ignored))
      fail(StatusCode::kInvalid, "it is missing");
    if (asset.is_split) fail(StatusCode::kUnsupported, "the asset map splits it into several chunks");
    const std::string root = xml_root_of(asset.path);
    if (std::ranges::count(kDocumentRoots, root) > 0) {
      documents_[root].push_back(&asset);
      ids_[asset.id] = mxf::random_uuid();
    }
    const FileSource file(asset.path, FileSource::kNoHelpers);
    const std::optional<mxf::Klv> header = mxf::find_header_partition(file);
    const mxf::Partition partition = header ? mxf::read_partition(file, *header) : mxf::Partition();
    if (partition.is_encrypted())
      fail(StatusCode::kUnsupported, "it is encrypted, and the result would be in the clear");
    if (!partition.has_jpeg2000_frames()) return;
    pictures_.insert(asset.id);
    ids_[asset.id] = mxf::random_uuid();
  }

  // Writing one file is serial, so two are made at a time, while those before them are hashed.
  void migrate_picture(const MappedAsset& asset, const RecodeTrack& recode) {
    const Uuid& id = ids_.at(asset.id);
    std::optional<mxf::Coding> coding;
    std::unique_lock lock(mutex_);
    turn_ended_.wait(lock, [this] { return recoding_ < 2; });
    ++recoding_;
    lock.unlock();
    const Status status = guarded([&] {
      if (!is_cancelled_) in_file(asset.path, [&] { coding = recode(asset.path, place_for(asset), id); });
    });
    lock.lock();
    --recoding_;
    turn_ended_.notify_one();
    lock.unlock();
    if (!status.ok()) fail(status.code, status.message);
    if (!coding) return;
    const Digest digest = digest_of(place_for(asset), &is_cancelled_);
    lock.lock();
    codings_.emplace(asset.id, *coding);
    digests_[id] = digest;
  }

  void in_background(std::function<void()> work) {
    constexpr size_t kMostAtOnce = 8;
    for (; work_.size() >= kMostAtOnce; work_.pop_front()) work_.front().get();
    work_.push_back(std::async(std::launch::async, std::move(work)));
  }

  // Ids also stand in file names and annotations.
  [[nodiscard]] std::string with_new_ids(std::string text) const {
    constexpr size_t kLength = 36;
    for (size_t at = 0; at + kLength <= text.size(); ++at) {
      const std::optional<Uuid> id =
          text[at + 8] == '-' ? parse_uuid(text.substr(at, kLength)) : std::nullopt;
      if (id && ids_.contains(*id)) text.replace(at, kLength, uuid_text(ids_.at(*id)));
    }
    return text;
  }

  // Makes its folder.
  [[nodiscard]] std::filesystem::path place_for(const MappedAsset& asset) const {
    std::filesystem::path path = to_ / with_new_ids(asset.path.lexically_relative(from_).lexically_normal());
    std::error_code ignored;  // Creating the file gives the reason.
    std::filesystem::create_directories(path.parent_path(), ignored);
    return path;
  }

  // Files beside the assets, such as a volume index or a report.
  void copy_unlisted() const {
    std::set<std::filesystem::path> listed{asset_map_in(from_).lexically_normal()};
    for (const MappedAsset& asset : delivery_.assets().own()) listed.insert(asset.path.lexically_normal());
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(from_, error), end; !error && entry != end;
         entry.increment(error)) {
      if (is_regular_file(entry->symlink_status(error)) && !listed.contains(entry->path().lexically_normal()))
        copy_whole(entry->path(), place_for({.path = entry->path()}));
    }
    if (error) fail(StatusCode::kBadArgument, "its folder cannot be read: ", error.message());
  }

  void rewrite_descriptors(const XmlNode& playlist) {
    std::map<Uuid, const mxf::Coding*> described;
    playlist.visit([&](const XmlNode& node) {
      const std::optional<Uuid> file = id_in(node, "TrackFileId");
      const std::optional<Uuid> descriptor = id_in(node, "SourceEncoding");
      if (!file || !descriptor || !codings_.contains(*file)) return;
      described[*descriptor] = &codings_.at(*file);
      ids_.try_emplace(*descriptor, mxf::random_uuid());
    });
    if (const std::optional<XmlNode> list = playlist.find("EssenceDescriptorList")) {
      for (const XmlNode& descriptor : list->children()) {
        const auto found = described.find(id_in(descriptor, "Id").value_or(Uuid()));
        if (found != described.end()) describe_coding(descriptor, *found->second);
      }
    }
    if (std::ranges::any_of(described, [](const auto& entry) { return entry.second->is_ht; }))
      allow_ht(playlist);
  }

  void rewrite(const std::filesystem::path& from, const std::filesystem::path& to) {
    const XmlTree tree(from);
    const XmlNode root = tree.root();
    if (const std::optional<Uuid> id = id_in(root, "Id")) ids_.try_emplace(*id, mxf::random_uuid());
    for (const XmlNode& child : root.children()) {
      if (child.name() == "IssueDate") child.set_text(date_now());
      if (child.name() != "Signer" && child.name() != "Signature") continue;
      child.remove();
      was_signed_ = true;
    }
    if (root.name() == kPlaylistRoot) rewrite_descriptors(root);
    root.visit([&](const XmlNode& node) {
      if (!node.children().empty()) return;
      if (const std::string text = with_new_ids(node.text()); text != node.text()) node.set_text(text);
    });
    root.visit([&](const XmlNode& asset) {
      const auto found =
          digests_.find(id_in(asset, asset.name() == "Asset" ? "Id" : "TrackFileId").value_or(Uuid()));
      if (found == digests_.end()) return;
      asset.visit([&](const XmlNode& node) {
        if (node.name() == "Hash") node.set_text(found->second.hash);
        if (node.name() == "Size" || node.name() == "Length") node.set_text(concat(found->second.size));
      });
    });
    tree.save(to);
  }

  const std::filesystem::path from_;
  const std::filesystem::path to_;
  const Delivery delivery_;
  std::set<Uuid> pictures_;
  std::map<std::string, std::vector<const MappedAsset*>> documents_;  // By their root elements.
  std::map<Uuid, Uuid> ids_;                                          // From old to new.
  std::map<Uuid, mxf::Coding> codings_;                               // By the old ids.
  std::map<Uuid, Digest> digests_;                                    // By the new ids.
  std::mutex mutex_;  // For those two and the count, while tracks are being made.
  std::condition_variable turn_ended_;
  int recoding_ = 0;
  bool was_signed_ = false;
  std::atomic<bool> is_cancelled_ = false;
  std::deque<std::future<void>> work_;  // Last, so that it ends before what it uses.
};

}  // namespace

std::string migrate_package(const std::filesystem::path& from, const std::filesystem::path& to,
                            const RecodeTrack& recode) {
  return PackageMigration(from, to).run(recode);
}

}  // namespace j2kcuda::package
