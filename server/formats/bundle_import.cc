#include "server/formats/bundle_import.h"

#include <algorithm>
#include <ranges>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/formats/bundle_records.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/index.h"
#include "server/model/libraries.h"
#include "server/model/references.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Describe;
using model::Id;
using model::Quoted;
using model::RecordPtr;
using model::Text;

constexpr int kMaxListed = 1'000;

bool SameRecords(const Records& a, const Records& b) {
  return std::ranges::equal(a, b, {}, model::Serialize, model::Serialize);
}

v1::DataBlock& SettingsIn(Records& records) {
  return *std::ranges::find_if(records, &records::Record::has_header)
              ->mutable_header()
              ->mutable_settings();
}

bool HasVersion(const DataBlock& block, const model::Record& version) {
  const RecordPtr own = block.Find(version.key);
  return own && own->version().state() == version.version().state();
}

class Importer {
 public:
  Importer(edit::Transaction& transaction, const BundlePlan& plan,
           const v1::ImportBundleRequest& request)
      : transaction_(transaction), plan_(plan), request_(request), freezer_(frozen_) {}

  absl::StatusOr<v1::ImportBundleResponse> Run() && {
    for (const std::string& warning : plan_.warnings) transaction_.Warn(warning);
    for (const auto& [id, block] : plan_.blocks) RETURN_IF_ERROR(BringBack(*block));
    for (const auto& [name, library] : plan_.libraries) {
      if (!library.absent() && request_.into_library().empty()) RETURN_IF_ERROR(OpenLibrary(name));
    }
    // All is compared before anything is written, since a name may pass from one to another.
    for (const auto& [id, block] : plan_.blocks) RETURN_IF_ERROR(FindExisting(*block));
    for (const auto& [id, block] : plan_.blocks) RETURN_IF_ERROR(Decide(*block));
    if (!conflicts_.empty()) {
      return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, "the server has ",
                          model::ListNames(conflicts_),
                          " with other contents than the bundle; ask to keep or to replace them");
    }
    for (Draft& draft : drafts_) RETURN_IF_ERROR(Write(draft));
    for (const Draft& draft : drafts_) RETURN_IF_ERROR(FreeName(draft.id));
    for (const auto& [id, block] : plan_.blocks) RETURN_IF_ERROR(StandIn(*block));
    for (const Id& id : plan_.requested | std::views::take(kMaxListed)) {
      ASSIGN_OR_RETURN(const BlockPtr block, snapshot().Block(id));
      *response_.add_data_blocks() = model::NameOf(*block);
    }
    for (const std::string& warning : transaction_.warnings()) response_.add_warnings(warning);
    return std::move(response_);
  }

 private:
  // A data-block of the bundle as it would be written.
  struct Draft {
    Id id;
    Records records;
    std::vector<std::string> warnings;
  };
  struct Existing {
    BlockPtr block;
    // It, with the versions that the import leaves it.
    std::shared_ptr<DataBlock> versioned;
  };

  const model::Snapshot& snapshot() const { return transaction_.snapshot(); }
  bool Replaces() const { return request_.on_conflict() == v1::BUNDLE_CONFLICT_REPLACE; }

  absl::Status Attach(const std::string& name) {
    ASSIGN_OR_RETURN(v1::Library library, model::FindLibrary(snapshot(), name));
    if (!library.absent()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto detached, snapshot().ScanIndex(model::DetachedPrefix(name), "", 1));
    library.set_absent(false);
    if (detached.empty()) return edit::WriteLibrary(transaction_, library);
    transaction_.Warn(Text("library ", Quoted(name), " was detached, and is attached again"));
    v1::AttachLibrary attach;
    attach.set_library(name);
    return edit::Apply(transaction_, attach).status();
  }

  // A link leaves its library detached, and gets a placeholder.
  absl::Status BringBack(const DataBlock& block) {
    ASSIGN_OR_RETURN(const BlockPtr alive, snapshot().Block(block.id()));
    ASSIGN_OR_RETURN(BlockPtr entry, snapshot().Block(model::TrashId(block.id())));
    if (!entry || (alive && !alive->is_placeholder())) return absl::OkStatus();
    const records::Trashed trashed = entry->header().trashed();
    ASSIGN_OR_RETURN(const v1::Library library,
                     model::FindLibrary(snapshot(), trashed.item().data_block().library()));
    if (library.absent() && block.is_placeholder()) return absl::OkStatus();
    RETURN_IF_ERROR(Attach(library.name()));
    ASSIGN_OR_RETURN(entry, snapshot().Block(model::TrashId(block.id())));
    if (!entry) return absl::OkStatus();
    transaction_.Warn(Text(Describe(block), " was in the trash, and is restored"));
    return edit::Restore(transaction_, {entry}).status();
  }

  // Makes it if there is none. Its own description stays, unless the bundle is to replace.
  absl::Status TakeLibrary(const std::string& name, bool absent) {
    const auto given = plan_.libraries.find(name);
    const std::string description =
        given == plan_.libraries.end() ? "" : given->second.description();
    absl::StatusOr<v1::Library> library = model::FindLibrary(snapshot(), name);
    if (absl::IsNotFound(library.status())) {
      library.emplace().set_name(name);
      library->set_absent(absent);
    } else {
      RETURN_IF_ERROR(library.status());
      if (description.empty() || !(library->description().empty() || Replaces()))
        return absl::OkStatus();
    }
    library->set_description(description);
    return edit::WriteLibrary(transaction_, *library);
  }

  absl::Status OpenLibrary(const std::string& name) {
    RETURN_IF_ERROR(TakeLibrary(name, false));
    return Attach(name);
  }

  absl::Status FindExisting(const DataBlock& block) {
    ASSIGN_OR_RETURN(const BlockPtr found, snapshot().Block(block.id()));
    if (found && found->is_hidden() && !block.is_placeholder()) return model::OutOfSight();
    if (found && found->type() != block.type()) {
      return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, "the id of the bundle's ",
                          Describe(block), " belongs to ", Describe(*found), " here");
    }
    if (!found || found->is_placeholder()) return absl::OkStatus();
    const auto versioned = std::make_shared<DataBlock>(*found);
    existing_[block.id()] = {found, versioned};
    for (const RecordPtr& version : block.Scan(model::kVersionPrefix)) {
      if (HasVersion(*found, *version) &&
          found->Find(version->key)->version().status() != version->version().status()) {
        transaction_.Warn(Text(Describe(*found, version->key),
                               " has another status in the bundle, and keeps the one it has here"));
      }
      if (!Replaces() || HasVersion(*found, *version)) continue;
      RETURN_IF_ERROR(AddVersion(*version, *versioned));
    }
    return absl::OkStatus();
  }

  absl::Status AddVersion(const model::Record& version, DataBlock& block) {
    if (block.Find(version.key)) {
      transaction_.Warn(Text(Describe(block, version.key),
                             " has other contents in the bundle, and stays as it is here"));
      return absl::OkStatus();
    }
    records::Record added = version.value;
    const std::string& name = version.version().name();
    const auto has_name = [&](const RecordPtr& own) { return own->version().name() == name; };
    if (!name.empty() && std::ranges::any_of(block.Scan(model::kVersionPrefix), has_name)) {
      added.mutable_version()->mutable_settings()->clear_name();
      transaction_.Warn(Text("version ", version.version().number(), " of ", Describe(block),
                             " loses its name ", Quoted(name), ", which another has here"));
    }
    ASSIGN_OR_RETURN(RecordPtr record, model::MakeRecord(std::move(added)));
    block.Put(std::move(record));
    return absl::OkStatus();
  }

  // Pins a reference to the state of the bundle's version, if it would play another here, or none.
  void KeepMeaning(v1::Reference& reference, const std::string& user, Draft& draft) const {
    const auto existing = existing_.find(reference.data_block());
    if (existing == existing_.end() || !(reference.has_version() || reference.has_latest())) return;
    const DataBlock& target = *existing->second.versioned;
    const RecordPtr meant = model::VersionFor(*plan_.blocks.at(target.id()), reference);
    if (!meant) return;
    // A reference to the latest may follow a newer version here, but never an older one.
    const RecordPtr played = model::VersionFor(target, reference);
    if (HasVersion(target, *meant) && played &&
        played->version().number() >= meant->version().number()) {
      return;
    }
    reference.set_state(meant->version().state());
    draft.warnings.push_back(Text(user, " is pinned to the bundle's own copy of version ",
                                  meant->version().number(), " of ", Describe(target),
                                  ", since that version is not the same here"));
  }

  Draft DraftOf(const DataBlock& block) const {
    Draft draft{.id = block.id()};
    for (const RecordPtr& record : block.Scan("")) {
      for (const model::MutableReference& each :
           model::MutableReferencesOf(draft.records.emplace_back(record->value))) {
        KeepMeaning(*each.reference, Describe(block, record->key), draft);
      }
    }
    return draft;
  }

  // It stays in its library, and keeps the suffix that it got because its name is another's.
  absl::Status TakePlaceOf(const DataBlock& existing, v1::DataBlock& settings) const {
    settings.set_library(existing.library());
    if (!existing.name().starts_with(settings.name() + ".")) return absl::OkStatus();
    ASSIGN_OR_RETURN(const BlockPtr holder, model::BlockNamed(snapshot().In(existing.library()),
                                                              existing.type(), settings.name()));
    const auto given = holder ? plan_.blocks.find(holder->id()) : plan_.blocks.end();
    if (holder && (given == plan_.blocks.end() || given->second->name() == settings.name()))
      settings.set_name(existing.name());
    return absl::OkStatus();
  }

  absl::Status Decide(const DataBlock& block) {
    if (block.is_placeholder()) return absl::OkStatus();
    Draft draft = DraftOf(block);
    const auto existing = existing_.find(block.id());
    if (existing == existing_.end()) {
      if (!request_.into_library().empty())
        SettingsIn(draft.records).set_library(request_.into_library());
      response_.set_created_count(response_.created_count() + 1);
      drafts_.push_back(std::move(draft));
      return absl::OkStatus();
    }
    const auto& [own, versioned] = existing->second;
    RETURN_IF_ERROR(TakePlaceOf(*own, SettingsIn(draft.records)));
    ASSIGN_OR_RETURN(Records portable, PortableRecords(snapshot(), *own, freezer_));
    std::erase_if(portable, std::mem_fn(&records::Record::has_version));
    std::erase_if(draft.records, std::mem_fn(&records::Record::has_version));
    const bool same_head = SameRecords(portable, draft.records);
    const std::span<const RecordPtr> versions = versioned->Scan(model::kVersionPrefix);
    if (Replaces() && (!same_head || versions.size() != own->Scan(model::kVersionPrefix).size())) {
      // Its own pins to revisions are as good as the bundle's to their states.
      if (same_head) draft = {block.id(), RecordsOf(*own)};
      for (const RecordPtr& version : versions) draft.records.push_back(version->value);
      if (!same_head && !std::ranges::count(plan_.requested, block.id())) {
        draft.warnings.push_back(Text(Quoted(model::AddressOf(model::NameOf(*own))),
                                      " came along with the bundle, and is replaced too"));
      }
      response_.set_replaced_count(response_.replaced_count() + 1);
      drafts_.push_back(std::move(draft));
      return absl::OkStatus();
    }
    response_.set_unchanged_count(response_.unchanged_count() + 1);
    const auto is_here = [&](const RecordPtr& version) {
      return HasVersion(*existing->second.block, *version);
    };
    if (Replaces() || request_.on_conflict() == v1::BUNDLE_CONFLICT_KEEP ||
        (same_head && std::ranges::all_of(block.Scan(model::kVersionPrefix), is_here))) {
      return absl::OkStatus();
    }
    conflicts_.push_back(model::AddressOf(model::NameOf(*own)));
    return absl::OkStatus();
  }

  absl::Status Write(Draft& draft) {
    const std::string library = SettingsIn(draft.records).library();
    if (library == request_.into_library()) RETURN_IF_ERROR(OpenLibrary(library));
    for (std::string& warning : draft.warnings) transaction_.Warn(std::move(warning));
    return edit::WriteBlock(transaction_, HeaderFirst(std::move(draft.records)));
  }

  absl::Status FreeName(const Id& id) {
    ASSIGN_OR_RETURN(const BlockPtr block, snapshot().Block(id));
    ASSIGN_OR_RETURN(const auto holders,
                     snapshot().ScanIndex(
                         model::NamePrefix(block->library(), block->type(), block->name()), "", 2));
    if (holders.size() < 2) return absl::OkStatus();
    records::Record header = block->Find(model::kHeaderKey)->value;
    std::string& name = *header.mutable_header()->mutable_settings()->mutable_name();
    ASSIGN_OR_RETURN(
        name, model::FreeName(snapshot().In(block->library()), block->type(), block->name()));
    transaction_.Warn(
        Text(Describe(*block), " is called ", Quoted(name), " here, because its name is taken"));
    return transaction_.Put(id, std::move(header));
  }

  absl::Status StandIn(const DataBlock& block) {
    if (!block.is_placeholder()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const BlockPtr found, snapshot().Block(block.id()));
    if (found && !found->is_placeholder()) return absl::OkStatus();
    response_.set_placeholder_count(response_.placeholder_count() + 1);
    transaction_.Warn(model::DescribeAbsence(block));
    if (found) return absl::OkStatus();
    RETURN_IF_ERROR(TakeLibrary(block.library(), true));
    return edit::WritePlaceholder(transaction_, block.settings());
  }

  edit::Transaction& transaction_;
  const BundlePlan& plan_;
  const v1::ImportBundleRequest& request_;
  model::ChunkMap frozen_;  // Only their names are wanted.
  model::Freezer freezer_;
  std::map<Id, Existing> existing_;
  std::vector<Draft> drafts_;
  std::vector<std::string> conflicts_;
  v1::ImportBundleResponse response_;
};

}  // namespace

absl::StatusOr<v1::ImportBundleResponse> ApplyBundle(edit::Transaction& transaction,
                                                     const BundlePlan& plan,
                                                     const v1::ImportBundleRequest& request) {
  return Importer(transaction, plan, request).Run();
}

}  // namespace pegbar::formats
