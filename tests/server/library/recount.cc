#include "tests/server/library/recount.h"

#include "server/model/frozen.h"
#include "server/model/index.h"
#include "server/model/libraries.h"
#include "tests/support/status.h"

namespace pegbar::testing {
namespace {

using google::protobuf::FieldDescriptor;
using model::BlockPtr;
using model::Id;
using model::Snapshot;

void FindReferences(const google::protobuf::Message& message, std::vector<v1::Reference>& found) {
  if (const auto* reference = dynamic_cast<const v1::Reference*>(&message)) {
    if (!reference->data_block().empty()) found.push_back(*reference);
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE || field->is_map()) continue;
    if (!field->is_repeated()) FindReferences(reflection.GetMessage(message, field), found);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      FindReferences(reflection.GetRepeatedMessage(message, field, i), found);
    }
  }
}

std::vector<v1::Reference> ReferencesIn(const model::Record& record) {
  std::vector<v1::Reference> found;
  FindReferences(record.value, found);
  return found;
}

// Empty if it has no such version.
std::string StateOfVersion(const model::DataBlock& block, const v1::Reference& reference) {
  std::string state;
  for (const model::RecordPtr& record : block.Scan(model::kVersionPrefix)) {
    const v1::Version& version = record->version();
    const bool followed = reference.latest() == v1::LATEST_APPROVED
                              ? version.status() == v1::VERSION_STATUS_APPROVED
                              : version.status() != v1::VERSION_STATUS_RETIRED;
    if (reference.has_version() ? version.number() == reference.version() : followed) {
      state = version.state();
    }
  }
  return state;
}

bool WantsVersion(const v1::Reference& reference, const model::DataBlock& head) {
  return (reference.has_version() || reference.has_latest()) && !head.is_placeholder();
}

Snapshot SeenThrough(const Snapshot& snapshot, const v1::Reference& reference) {
  if (reference.has_revision()) return Must(snapshot.At(reference.revision()));
  if (reference.has_state()) return Must(model::OpenState(snapshot, reference.state()));
  const BlockPtr head = Must(snapshot.Block(reference.data_block()));
  if (!WantsVersion(reference, *head)) return snapshot;
  return Must(model::OpenState(snapshot, StateOfVersion(*head, reference)));
}

class Beneath {
 public:
  void Add(const Snapshot& snapshot, const Id& id) {
    const std::string place =
        snapshot.state().empty() ? model::Text(snapshot.revision()) : std::string(snapshot.state());
    if (!seen_.emplace(place, id).second) return;
    for (const model::RecordPtr& record : Must(snapshot.Block(id))->Scan("")) {
      for (const v1::Reference& reference : ReferencesIn(*record)) {
        ids.insert(reference.data_block());
        Add(SeenThrough(snapshot, reference), reference.data_block());
      }
    }
  }

  std::set<Id> ids;

 private:
  std::set<std::pair<std::string, Id>> seen_;
};

std::set<Id> UsedByRecord(const Snapshot& snapshot, const Id& id, const model::Record& record) {
  const std::vector<v1::Reference> references = ReferencesIn(record);
  Beneath beneath;
  if (record.value.has_version()) {
    beneath.Add(Must(model::OpenState(snapshot, record.version().state())), id);
  }
  for (const v1::Reference& reference : references) {
    if (reference.has_revision() || reference.has_state()) {
      beneath.Add(SeenThrough(snapshot, reference), reference.data_block());
    }
  }
  beneath.ids.erase(id);
  for (const v1::Reference& reference : references) beneath.ids.insert(reference.data_block());
  return beneath.ids;
}

// Once for each data-block that went with its library and refers to it from there.
std::vector<Id> UsedByDetached(const Snapshot& snapshot) {
  std::vector<Id> used;
  for (const v1::Library& library : Must(model::ListLibraries(snapshot))) {
    const std::string prefix = model::DetachedPrefix(library.name());
    for (const std::string& key : Must(snapshot.ScanIndex(prefix, "", model::kAllEntries))) {
      const BlockPtr entry = Must(snapshot.Block(model::BlockOfIndexEntry(key)));
      const auto image = Must(model::LoadImage(snapshot, entry->header().trashed().image()));
      for (const v1::DataBlock& need : image.needs()) {
        if (need.library() != library.name()) used.push_back(need.id());
      }
    }
  }
  return used;
}

bool Dangles(const Snapshot& snapshot, const v1::Reference& reference) {
  const Snapshot place = reference.has_state() ? SeenThrough(snapshot, reference) : snapshot;
  const BlockPtr target = Must(place.Block(reference.data_block()));
  return !target ||
         (WantsVersion(reference, *target) && StateOfVersion(*target, reference).empty());
}

}  // namespace

Recount::Recount(const Snapshot& snapshot) {
  for (const v1::DataBlockName& name : Must(model::ListBlocks(snapshot, ""))) {
    const BlockPtr block = blocks[name.id()] = Must(snapshot.Block(name.id()));
    for (const model::RecordPtr& record : block->Scan("")) {
      for (const v1::Reference& reference : ReferencesIn(*record)) {
        if (Dangles(snapshot, reference)) dangling.push_back(record->value.ShortDebugString());
      }
      for (const Id& target : UsedByRecord(snapshot, name.id(), *record)) {
        ++counts[target];
        used_by[name.id()].insert(target);
      }
    }
  }
  for (const Id& target : UsedByDetached(snapshot)) {
    ++counts[target];
    used_by[{}].insert(target);
  }
}

std::set<Id> Recount::Orphans(const std::string& library) const {
  std::set<Id> orphans;
  std::vector<Id> spared = {Id()};
  for (const auto& [id, block] : blocks) {
    const bool is_root = block->settings().fake_user() ||
                         (block->settings().has_scene() && !block->is_placeholder()) ||
                         !block->Scan(model::kVersionPrefix).empty() ||
                         (!library.empty() && block->library() != library);
    if (is_root) spared.push_back(id);
    if (!is_root) orphans.insert(id);
  }
  for (size_t i = 0; i < spared.size(); ++i) {
    const auto used = used_by.find(spared[i]);
    if (used == used_by.end()) continue;
    for (const Id& target : used->second) {
      if (orphans.erase(target) > 0) spared.push_back(target);
    }
  }
  return orphans;
}

}  // namespace pegbar::testing
