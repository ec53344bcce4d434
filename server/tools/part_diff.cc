#include "server/tools/part_diff.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "server/model/address.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/key_difference.h"
#include "server/model/references.h"
#include "server/model/skeleton.h"
#include "server/tools/field_diff.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;
using model::Id;
using model::Record;
using model::RecordPtr;
using model::Referent;
using model::Text;

constexpr v1::PartKind PartKindOf(records::Record::KindCase kind) {
  return static_cast<v1::PartKind>(kind);
}
static_assert(PartKindOf(records::Record::kHeader) == v1::PART_KIND_SETTINGS);
static_assert(PartKindOf(records::Record::kSlot) == v1::PART_KIND_SLOT);
static_assert(PartKindOf(records::Record::kLayer) == v1::PART_KIND_LAYER);
static_assert(PartKindOf(records::Record::kStrip) == v1::PART_KIND_STRIP);
static_assert(PartKindOf(records::Record::kChannel) == v1::PART_KIND_CHANNEL);
static_assert(PartKindOf(records::Record::kChannelSet) == v1::PART_KIND_CHANNEL_SET);
static_assert(PartKindOf(records::Record::kNamedRange) == v1::PART_KIND_NAMED_RANGE);
static_assert(PartKindOf(records::Record::kEvent) == v1::PART_KIND_EVENT);
static_assert(v1::PartKind_MAX == v1::PART_KIND_EVENT, "tie the new kind to its record above");

constexpr size_t kIdSize = 32;
constexpr size_t kMostClauses = 6;

Id IdOf(const Record& record) { return record.key.substr(1, kIdSize); }

std::string NameOf(const Record& record) {
  if (record.value.has_slot()) return record.slot().label();
  if (record.value.has_layer()) return record.layer().name();
  if (record.value.has_strip()) return record.strip().name();
  if (record.value.has_channel()) return record.channel().path();
  if (record.value.has_channel_set()) return record.channel_set().name();
  return record.value.has_event() ? record.event().name() : record.named_range().name();
}

std::string NameOf(const DataBlock& block, std::string_view key) {
  const RecordPtr record = block.Find(key);
  return record ? NameOf(*record) : "";
}

// The ids of a data-block's parts, by what pairs them with those of another.
std::map<std::string, Id> LabelsOf(const DataBlock& block) {
  std::map<std::string, Id> ids;
  std::map<std::string, int> counts;
  const auto add = [&](const std::string& label, const Record& record) {
    ids[Text(record.key.substr(0, 1), label, "\n", counts[record.key[0] + label]++)] = IdOf(record);
  };
  const std::vector<RecordPtr> slots = block.Slots();
  for (const RecordPtr& slot : slots) add(slots.size() == 1 ? "" : NameOf(*slot), *slot);
  const std::vector<RecordPtr> layers = block.Layers();
  for (const RecordPtr& layer : layers) {
    const std::string label = layers.size() == 1 ? "" : NameOf(*layer);
    add(label, *layer);
    for (const RecordPtr& strip : block.StripsOf(IdOf(*layer)))
      add(Text(label, "\n", NameOf(*strip)), *strip);
  }
  for (const RecordPtr& group : block.StripsOf({})) add(NameOf(*group), *group);
  for (const std::string_view prefix :
       {model::kChannelSetPrefix, model::kNamedRangePrefix, model::kEventPrefix}) {
    std::vector<RecordPtr> records(block.Scan(prefix).begin(), block.Scan(prefix).end());
    std::ranges::stable_sort(records, {}, [](const RecordPtr& r) { return r->event().frame(); });
    for (const RecordPtr& record : records) add(NameOf(*record), *record);
  }
  return ids;
}

// Without what changes no result, or only says where it is.
records::Record Essence(const Record& record, bool keep_name) {
  records::Record value = record.value;
  if (value.has_header()) {
    v1::DataBlock& settings = *value.mutable_header()->mutable_settings();
    settings.clear_id();
    settings.clear_library();
    settings.clear_info();
    settings.clear_fake_user();
    settings.clear_create_time();
    if (!keep_name) settings.clear_name();
    if (settings.has_skeleton()) settings.mutable_skeleton()->clear_joint_count();
  }
  return value;
}

// Every kind of record has them as its first field.
const google::protobuf::Message& SettingsOf(const records::Record& value) {
  const google::protobuf::Message& kind = records::Record::GetReflection()->GetMessage(
      value, records::Record::descriptor()->FindFieldByNumber(value.kind_case()));
  return kind.GetReflection()->GetMessage(kind, kind.GetDescriptor()->field(0));
}

// The layer, strip or slot with which it comes and goes. The first is the nearest.
std::vector<std::string> HoldersOf(const DataBlock& block, const Record& record) {
  std::vector<std::string> keys;
  const bool is_channel = record.value.has_channel();
  if (!is_channel && !record.value.has_layer() && !record.value.has_strip()) return keys;
  for (RecordPtr at = block.LayerOrStrip(is_channel ? IdOf(record) : record.Holder()); at;
       at = block.LayerOrStrip(at->Holder())) {
    keys.push_back(at->key);
  }
  if (is_channel && !record.channel().slot().empty())
    keys.push_back(model::SlotKey(record.channel().slot()));
  return keys;
}

std::string Count(int64_t count, std::string_view noun) {
  return Text(count, " ", noun, count == 1 ? "" : "s");
}

std::string WhatChanged(const v1::PartDifference& part) {
  std::vector<std::string> clauses;
  if (part.kind() != v1::CHANGE_KIND_UPDATED) {
    const int64_t keys = part.keys_added() + part.keys_removed();
    return Text(part.kind() == v1::CHANGE_KIND_CREATED ? "added" : "removed",
                keys > 0 ? Text(", with ", Count(keys, "key")) : "");
  }
  for (const auto& [count, verb] :
       {std::pair(part.keys_changed(), "changed"), std::pair(part.keys_added(), "added"),
        std::pair(part.keys_removed(), "removed")}) {
    if (count > 0) clauses.push_back(Text(Count(count, "key"), " ", verb));
  }
  if (!clauses.empty()) {
    const double first = part.key_frames(0).start();
    const double last = part.key_frames().rbegin()->end();
    clauses = {Text(
        absl::StrJoin(clauses, ", "),
        first == last ? Text(" on frame ", first) : Text(" within frames ", first, " to ", last))};
  }
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  for (const v1::FieldDifference& field : part.fields())
    clauses.push_back(
        Text(field.field(), " from ", or_none(field.before()), " to ", or_none(field.after())));
  if (clauses.size() > kMostClauses + 1) {
    clauses[kMostClauses] = Text("and ", clauses.size() - kMostClauses, " more");
    clauses.resize(kMostClauses + 1);
  }
  return absl::StrJoin(clauses, "; ");
}

void AddField(std::string_view name, std::string before, std::string after,
              v1::PartDifference& part) {
  v1::FieldDifference& field = *part.add_fields();
  field.set_field(std::string(name));
  field.set_before(std::move(before));
  field.set_after(std::move(after));
}

class BlockComparer {
 public:
  BlockComparer(const model::Snapshot& head, const Referent& before, const Referent& after)
      : before_{before, {before.snapshot, head}},
        after_{after, {after.snapshot, head}},
        same_block_(before.block->id() == after.block->id()) {
    for (Side* side : {&before_, &after_}) {
      for (const RecordPtr& record : side->block().Scan("")) {
        if (!record->value.has_channel() && !NameOf(*record).empty())
          side->glossary.names[IdOf(*record)] = NameOf(*record);
      }
      NameSlotsOfSources(*side);
    }
    if (!same_block_) PairByName();
    for (const RecordPtr& record : before_.block().Scan("")) {
      if (const RecordPtr other = after_.block().Find(TranslatedKey(record->key))) {
        before_.counterparts[record->key] = other;
        after_.counterparts[other->key] = record;
      }
    }
  }

  absl::Status Compare(std::vector<ChangedPart>& parts) {
    std::vector<ChangedPart> found;
    for (const RecordPtr& record : after_.block().Scan("")) {
      RETURN_IF_ERROR(model::CheckCancelled());
      const auto old = after_.counterparts.find(record->key);
      if (old == after_.counterparts.end() || record->value.has_version()) continue;
      ChangedPart part = PartFor(after_.block(), *record, v1::CHANGE_KIND_UPDATED);
      RETURN_IF_ERROR(CompareRecords(*old->second, *record, part.difference));
      if (part.difference.fields_size() + part.difference.key_frames_size() == 0) continue;
      Describe(after_.block(), part);
      found.push_back(std::move(part));
    }
    AddUnpaired(after_, v1::CHANGE_KIND_CREATED, found);
    AddUnpaired(before_, v1::CHANGE_KIND_DELETED, found);
    std::ranges::stable_sort(found, {}, [](const ChangedPart& part) {
      const v1::PartDifference& d = part.difference;
      return std::tuple(d.part(), d.layer(), d.strip(), d.slot(), d.name());
    });
    std::ranges::move(found, std::back_inserter(parts));
    return absl::OkStatus();
  }

 private:
  struct Side {
    const Referent& stored;
    Glossary glossary;
    absl::flat_hash_map<std::string, RecordPtr> counterparts;  // By the key of its own record.

    const DataBlock& block() const { return *stored.block; }
  };

  static void NameSlotsOfSources(Side& side) {
    for (const auto& [source, count] : side.block().sources()) {
      const model::BlockPtr block = side.stored.snapshot.Block(source.first).value_or(nullptr);
      if (!block) continue;
      for (const RecordPtr& slot : block->Scan(model::kSlotPrefix))
        side.glossary.names.try_emplace(IdOf(*slot), NameOf(*slot));
    }
  }

  void PairByName() {
    const std::map<std::string, Id> later = LabelsOf(after_.block());
    for (const auto& [label, id] : LabelsOf(before_.block())) {
      const auto found = later.find(label);
      // A copy keeps the ids of its parts, and one that pairs with nothing must not pair by that.
      before_.glossary.counterparts[id] = found == later.end() ? Id(kIdSize, '?') : found->second;
    }
  }

  std::string TranslatedKey(std::string key) const {
    const size_t ids = key.starts_with(model::kChannelPrefix) ? 2 : 1;
    for (size_t at = 1; at < 1 + ids * kIdSize && at + kIdSize <= key.size(); at += kIdSize)
      key.replace(at, kIdSize, before_.glossary.Translated(key.substr(at, kIdSize)));
    return key;
  }

  static ChangedPart PartFor(const DataBlock& block, const Record& record, v1::ChangeKind kind) {
    ChangedPart part{.record = record.key};
    v1::PartDifference& difference = part.difference;
    *difference.mutable_data_block() = model::NameOf(block);
    difference.set_kind(kind);
    difference.set_part(PartKindOf(record.value.kind_case()));
    difference.set_name(NameOf(record));
    if (record.value.has_strip())
      difference.set_layer(NameOf(block, model::LayerKey(record.Holder())));
    if (record.value.has_channel()) {
      difference.set_layer(NameOf(block, model::LayerKey(block.LayerOf(record.key))));
      difference.set_strip(NameOf(block, model::StripKey(record.channel().strip())));
      difference.set_slot(NameOf(block, model::SlotKey(record.channel().slot())));
    }
    return part;
  }

  static void Describe(const DataBlock& block, ChangedPart& part) {
    v1::PartDifference& difference = part.difference;
    std::string text = model::Describe(block, part.record);
    if (!difference.strip().empty() && !difference.layer().empty())
      text += Text(", in strip ", model::Quoted(difference.strip()));
    if (!difference.slot().empty() && block.Scan(model::kSlotPrefix).size() > 1)
      text += Text(", for slot ", model::Quoted(difference.slot()));
    difference.set_description(Text(text, ": ", WhatChanged(difference)));
  }

  static void AddUnpaired(const Side& side, v1::ChangeKind kind, std::vector<ChangedPart>& found) {
    std::map<std::string, ChangedPart> parts;
    for (const RecordPtr& record : side.block().Scan("")) {
      if (side.counterparts.contains(record->key) || record->value.has_version()) continue;
      RecordPtr listed = record;
      for (const std::string& key : HoldersOf(side.block(), *record)) {
        if (const RecordPtr holder = side.block().Find(key);
            holder && !side.counterparts.contains(key))
          listed = holder;
      }
      if (!parts.contains(listed->key)) parts[listed->key] = PartFor(side.block(), *listed, kind);
      if (kind == v1::CHANGE_KIND_CREATED && listed != record)
        parts[listed->key].within.push_back(record->key);
      v1::PartDifference& part = parts[listed->key].difference;
      const int64_t keys = record->keys().key_count();
      kind == v1::CHANGE_KIND_CREATED ? part.set_keys_added(part.keys_added() + keys)
                                      : part.set_keys_removed(part.keys_removed() + keys);
      if (listed != record || keys == 0) continue;
      part.add_key_frames()->set_start(record->keys().first_frame());
      part.mutable_key_frames(0)->set_end(record->keys().last_frame());
    }
    for (auto& [key, part] : parts) {
      Describe(side.block(), part);
      found.push_back(std::move(part));
    }
  }

  absl::Status CompareRecords(const Record& old, const Record& now,
                              v1::PartDifference& part) const {
    // The same reference may mean another version by now.
    if (same_block_ && old.digest == now.digest && model::ReferencesOf(now.value).empty())
      return absl::OkStatus();
    const records::Record old_essence = Essence(old, same_block_);
    const records::Record essence = Essence(now, same_block_);
    for (v1::FieldDifference& field : CompareFields(SettingsOf(old_essence), before_.glossary,
                                                    SettingsOf(essence), after_.glossary)) {
      // Another Animation's slot has another id, whatever its label.
      if (field.field() == "assignment.slot" && field.before() == field.after()) continue;
      *part.add_fields() = std::move(field);
    }
    if (now.value.has_layer()) ComparePlaces(old, now, part);
    if (old.value.header().joints() != now.value.header().joints())
      RETURN_IF_ERROR(CompareJoints(part));
    if (!now.value.has_channel()) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        const model::KeyDifference keys,
        model::CompareKeys({before_.stored.snapshot, old}, {after_.stored.snapshot, now}));
    part.set_keys_added(keys.added);
    part.set_keys_removed(keys.removed);
    part.set_keys_changed(keys.changed);
    *part.mutable_key_frames() = keys.frames.ranges();
    return absl::OkStatus();
  }

  // A layer has moved if it lies elsewhere among the siblings that both sides have.
  void ComparePlaces(const Record& old, const Record& now, v1::PartDifference& part) const {
    if (same_block_ && old.value.layer().rank() == now.value.layer().rank()) return;
    const auto place_of = [](const Side& side, const Record& layer) {
      std::pair<int, int> place;  // Among those, and among all.
      for (const RecordPtr& sibling : side.block().ChildrenOf(layer.Holder())) {
        if (sibling->key == layer.key) break;
        place = {place.first + (side.counterparts.contains(sibling->key) ? 1 : 0),
                 place.second + 1};
      }
      return place;
    };
    const std::pair<int, int> from = place_of(before_, old);
    const std::pair<int, int> to = place_of(after_, now);
    if (from.first != to.first) AddField("position", Text(from.second), Text(to.second), part);
  }

  absl::Status CompareJoints(v1::PartDifference& part) const {
    if (!before_.block().settings().has_skeleton() || !after_.block().settings().has_skeleton())
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const auto old, model::LoadJoints(before_.stored.snapshot, before_.block()));
    ASSIGN_OR_RETURN(const auto now, model::LoadJoints(after_.stored.snapshot, after_.block()));
    const auto essence = [](const model::Joints& joints, v1::Joint joint) {
      const std::string parent = joint.has_parent() ? joints.list[joint.parent()].name() : "";
      joint.clear_parent();
      return std::pair(parent, joint.SerializeAsString());
    };
    const auto differing = [&](const model::Joints& own, const model::Joints& other) {
      std::vector<std::string> names;
      for (const v1::Joint& joint : own.list) {
        const auto found = other.position_by_name.find(joint.name());
        if (found == other.position_by_name.end() ||
            essence(own, joint) != essence(other, other.list[found->second]))
          names.push_back(joint.name());
      }
      return Text(Count(own.list.size(), "joint"),
                  names.empty() ? "" : " with " + model::ListNames(names));
    };
    if (old && now) AddField("skeleton.joints", differing(*old, *now), differing(*now, *old), part);
    return absl::OkStatus();
  }

  Side before_;
  Side after_;
  const bool same_block_;
};

// What it plays at the head of its own snapshot, however indirectly. The nearest come first.
absl::StatusOr<std::vector<model::BlockPtr>> PlayedUnpinned(const Referent& root) {
  std::vector<model::BlockPtr> blocks = {root.block};
  absl::flat_hash_set<Id> seen = {root.block->id()};
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (const model::BlockPtr user = blocks[i]; const auto& [source, count] : user->sources()) {
      if (!source.second.empty() || !seen.insert(source.first).second) continue;
      ASSIGN_OR_RETURN(model::BlockPtr block, root.snapshot.Block(source.first));
      if (block && !block->is_placeholder()) blocks.push_back(std::move(block));
    }
  }
  blocks.erase(blocks.begin());
  return blocks;
}

}  // namespace

absl::StatusOr<std::vector<ChangedPart>> CompareParts(const model::Snapshot& head,
                                                      const Referent& before,
                                                      const Referent& after) {
  std::vector<ChangedPart> parts;
  RETURN_IF_ERROR(BlockComparer(head, before, after).Compare(parts));
  ASSIGN_OR_RETURN(const std::vector<model::BlockPtr> old_sources, PlayedUnpinned(before));
  ASSIGN_OR_RETURN(const std::vector<model::BlockPtr> sources, PlayedUnpinned(after));
  absl::flat_hash_map<Id, model::BlockPtr> old_by_id;
  for (const model::BlockPtr& block : old_sources) old_by_id[block->id()] = block;
  for (const model::BlockPtr& block : sources) {
    const auto old = old_by_id.find(block->id());
    if (old == old_by_id.end()) continue;
    const Referent earlier{before.snapshot, old->second};
    const Referent later{after.snapshot, block};
    RETURN_IF_ERROR(BlockComparer(head, earlier, later).Compare(parts));
  }
  return parts;
}

}  // namespace pegbar::tools
