#include "server/formats/bundle_export.h"

#include <map>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/escaping.h"
#include "server/formats/bundle_form.h"
#include "server/formats/bundle_records.h"
#include "server/model/address.h"
#include "server/model/libraries.h"
#include "server/model/limits.h"
#include "server/model/references.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;

constexpr size_t kPieceBytes = size_t{1} << 20;
constexpr size_t kMaxWarnings = 100;

// Finds all that goes into a bundle, and then writes it.
class Exporter {
 public:
  explicit Exporter(const model::Snapshot& snapshot)
      : frozen_(std::make_shared<model::Overlay>(model::Overlay{.beneath = snapshot.overlay()})),
        snapshot_(snapshot),
        with_frozen_(snapshot.With(frozen_)),
        freezer_(frozen_->chunks) {}

  // Has the chunks of all that is written.
  const model::Snapshot& snapshot() const { return with_frozen_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  absl::Status Gather(const v1::ExportBundleRequest& request) {
    RETURN_IF_ERROR(Request(request));
    std::vector<Id> waiting;
    waiting.reserve(heads_.size());
    for (const auto& [id, head] : heads_) waiting.push_back(id);
    const std::set<std::string> own_libraries = present_;
    while (!waiting.empty()) {
      ASSIGN_OR_RETURN(const BlockPtr block, Load(waiting.back()));
      waiting.pop_back();
      libraries_.insert(block->library());
      if (block->is_placeholder()) WarnOfPlaceholder(*block);
      if (block->is_placeholder() ||
          (request.without_links() && !own_libraries.contains(block->library()))) {
        heads_[block->id()].as_placeholder = true;
        continue;
      }
      present_.insert(block->library());
      ASSIGN_OR_RETURN(const Records records, PortableRecords(snapshot_, *block, freezer_));
      for (const records::Record& record : records) {
        NoteStates(record);
        for (const model::HeldReference& held : model::ReferencesOf(record)) {
          RETURN_IF_ERROR(NoteTarget(*held.reference, waiting));
        }
      }
    }
    return GatherStates();
  }

  absl::Status Write(BundleWriter& writer) {
    for (const std::string& name : libraries_) {
      v1::Bundle part;
      ASSIGN_OR_RETURN(*part.add_libraries(), model::FindLibrary(snapshot_, name));
      part.mutable_libraries(0)->set_absent(!present_.contains(name));
      RETURN_IF_ERROR(writer.Write(std::move(part), {}));
    }
    for (const auto& [id, head] : heads_) RETURN_IF_ERROR(WriteHead(id, head, writer));
    for (const std::string& name : states_) RETURN_IF_ERROR(WriteState(name, writer));
    for (const auto& [id, hash] : images_) RETURN_IF_ERROR(WriteImage(hash, writer));
    return writer.Finish();
  }

 private:
  struct Head {
    bool requested = false;
    bool as_placeholder = false;
  };

  absl::StatusOr<BlockPtr> Load(const Id& id) const {
    ASSIGN_OR_RETURN(BlockPtr block, snapshot_.Block(id));
    if (block && block->is_hidden()) return model::OutOfSight();
    if (block) return block;
    return model::Error(v1::ERROR_REASON_DAMAGED, "data-block ", id,
                        " is in use and does not exist");
  }

  absl::Status Request(const v1::ExportBundleRequest& request) {
    for (const std::string& address : request.data_blocks()) {
      ASSIGN_OR_RETURN(const BlockPtr block, model::FindBlock(snapshot_, address));
      if (block->is_placeholder()) {
        return model::Error(v1::ERROR_REASON_LIBRARY_ABSENT, model::Describe(*block),
                            " is only a placeholder; attach or import its library first");
      }
      heads_[block->id()].requested = true;
      present_.insert(block->library());
    }
    for (const std::string& name : request.libraries()) {
      ASSIGN_OR_RETURN(const v1::Library library, model::FindPresentLibrary(snapshot_, name));
      ASSIGN_OR_RETURN(const auto blocks, model::ListBlocks(snapshot_, library.name()));
      for (const v1::DataBlockName& listed : blocks) {
        ASSIGN_OR_RETURN(const BlockPtr block, Load(listed.id()));
        if (!block->is_placeholder()) heads_[listed.id()].requested = true;
      }
      present_.insert(library.name());
      libraries_.insert(library.name());
    }
    return absl::OkStatus();
  }

  void WarnOfPlaceholder(const model::DataBlock& block) {
    if (warnings_.size() == kMaxWarnings) warnings_.emplace_back("further warnings are left out");
    if (warnings_.size() > kMaxWarnings) return;
    warnings_.push_back(model::Text(model::Describe(block), " of library ",
                                    model::Quoted(block.library()),
                                    " is missing here, so the bundle has only its placeholder"));
  }

  absl::Status NoteTarget(const v1::Reference& reference, std::vector<Id>& waiting) {
    const Id& id = reference.data_block();
    if (heads_.contains(id)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const BlockPtr head, snapshot_.Block(id));
    // A state outlives the data-block.
    if (!head && reference.has_state()) return absl::OkStatus();
    heads_.try_emplace(id);
    waiting.push_back(id);
    return absl::OkStatus();
  }

  void NoteStates(const records::Record& record) {
    const auto note = [&](const std::string& state) {
      if (states_.insert(state).second) unread_states_.push_back(state);
    };
    if (record.has_version()) note(record.version().settings().state());
    for (const model::HeldReference& held : model::ReferencesOf(record)) {
      if (held.reference->has_state()) note(held.reference->state());
    }
  }

  absl::Status GatherStates() {
    absl::flat_hash_set<std::string> seen;
    while (!unread_states_.empty()) {
      ASSIGN_OR_RETURN(const records::State state,
                       model::LoadState(with_frozen_, unread_states_.back()));
      unread_states_.pop_back();
      for (const std::string& hash : state.images()) {
        if (!seen.insert(hash).second) continue;
        ASSIGN_OR_RETURN(const records::Image image, model::LoadImage(with_frozen_, hash));
        for (const records::Record& record : image.records()) {
          if (record.has_header()) images_.emplace(record.header().settings().id(), hash);
          NoteStates(record);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status WriteHead(const Id& id, const Head& head, BundleWriter& writer) {
    ASSIGN_OR_RETURN(const BlockPtr block, Load(id));
    PackedBlock packed;
    if (head.as_placeholder) {
      *packed.message.mutable_settings() = model::PlaceholderFor(block->settings());
    } else {
      ASSIGN_OR_RETURN(const Records records, PortableRecords(snapshot_, *block, freezer_));
      ASSIGN_OR_RETURN(packed, PackBlock(with_frozen_, records));
    }
    packed.message.set_requested(head.requested);
    v1::Bundle part;
    *part.add_data_blocks() = std::move(packed.message);
    return writer.Write(std::move(part), packed.channels);
  }

  absl::Status WriteState(const std::string& name, BundleWriter& writer) const {
    ASSIGN_OR_RETURN(const records::State stored, model::LoadState(with_frozen_, name));
    v1::Bundle part;
    v1::BundleState& state = *part.add_states();
    state.set_name(name);
    state.set_root(stored.root());
    for (const std::string& hash : stored.images()) state.add_images(absl::BytesToHexString(hash));
    return writer.Write(std::move(part), {});
  }

  absl::Status WriteImage(const std::string& hash, BundleWriter& writer) const {
    ASSIGN_OR_RETURN(const records::Image stored, model::LoadImage(with_frozen_, hash));
    ASSIGN_OR_RETURN(PackedBlock packed,
                     PackBlock(with_frozen_, {stored.records().begin(), stored.records().end()}));
    v1::Bundle part;
    v1::BundleImage& image = *part.add_images();
    image.set_name(absl::BytesToHexString(hash));
    *image.mutable_data_block() = std::move(packed.message);
    return writer.Write(std::move(part), packed.channels);
  }

  std::shared_ptr<model::Overlay> frozen_;  // The states of pins to revisions.
  model::Snapshot snapshot_;
  model::Snapshot with_frozen_;
  model::Freezer freezer_;
  std::set<std::string> libraries_;
  std::set<std::string> present_;
  std::map<Id, Head> heads_;
  std::set<std::string> states_;
  std::vector<std::string> unread_states_;
  std::set<std::pair<Id, std::string>> images_;
  std::vector<std::string> warnings_;
};

}  // namespace

absl::Status ExportBundle(const model::Snapshot& snapshot, const v1::ExportBundleRequest& request,
                          absl::FunctionRef<bool(const v1::ExportBundleResponse&)> send) {
  if (request.data_blocks().empty() && request.libraries().empty()) {
    return model::InvalidValue("the export names no data-blocks and no libraries");
  }
  if (request.read().has_within()) {
    return model::InvalidValue(
        "a bundle is not exported `within` a reference; it has all the versions of its "
        "data-blocks");
  }
  Exporter exporter(snapshot);
  RETURN_IF_ERROR(exporter.Gather(request));
  v1::ExportBundleResponse piece;
  piece.set_revision(snapshot.revision());
  for (const std::string& warning : exporter.warnings()) piece.add_warnings(warning);
  int64_t sent = 0;
  const auto flush = [&] {
    const bool fitted = sent <= model::kMaxUploadBytes;
    sent += std::ssize(piece.data());
    if (fitted && sent > model::kMaxUploadBytes) {
      piece.add_warnings("the bundle passes the 2 GiB that one import takes; export it in parts");
    }
    if (!send(piece)) return model::Error(v1::ERROR_REASON_CANCELLED, "the caller has gone");
    piece.clear_data();
    piece.clear_warnings();
    return absl::OkStatus();
  };
  const ByteSink sink = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      if (piece.data().size() == kPieceBytes) RETURN_IF_ERROR(flush());
      const std::string_view fitting = bytes.substr(0, kPieceBytes - piece.data().size());
      piece.mutable_data()->append(fitting);
      bytes.remove_prefix(fitting.size());
    }
    return absl::OkStatus();
  };
  const auto make_writer = request.json() ? MakeJsonWriter : MakeBinaryWriter;
  RETURN_IF_ERROR(exporter.Write(*make_writer(exporter.snapshot(), sink)));
  return flush();
}

}  // namespace pegbar::formats
