#include "server/formats/stage_objects.h"

#include <set>
#include <vector>

#include "server/model/address.h"
#include "server/model/lookup.h"

namespace pegbar::formats {
namespace {

using model::BlockPtr;
using model::Id;
using model::RecordPtr;
using model::Text;
using Part = PlannedStage::Part;
using Place = StageGroup::Place;

absl::Status CreatePlayer(StageJob& job, const Part& part, v1::DataBlock block, Place& place) {
  block.mutable_info()->mutable_origin()->set_cache(job.group.cache);
  block.mutable_assignment()->mutable_animation()->set_data_block(job.group.shot);
  block.mutable_assignment()->set_slot(place.shot_slot);
  ASSIGN_OR_RETURN(const BlockPtr created,
                   CreateBlock(job.transaction, std::move(block), part.label));
  place.block = created->id();
  return absl::OkStatus();
}

// A parent or data that did not come from the file is someone's own choice, and stays.
absl::Status UpdatePlayer(StageJob& job, const v1::DataBlock& wanted, const Id& id) {
  ASSIGN_OR_RETURN(const BlockPtr block, job.snapshot().Block(id));
  const v1::Object& now = block->settings().object();
  v1::UpdateDataBlock update;
  for (const auto& [field, get] : {std::pair{"object.parent", &v1::Object::parent},
                                   std::pair{"object.data", &v1::Object::data},
                                   std::pair{"object.skeleton", &v1::Object::skeleton}}) {
    const Id& present = (now.*get)().data_block();
    if (present == (wanted.object().*get)().data_block()) continue;
    ASSIGN_OR_RETURN(const BlockPtr other, present.empty() ? BlockPtr() : job.snapshot().Block(present));
    if (!other || other->settings().has_skeleton() ||
        other->settings().info().origin().cache() == job.group.cache)
      update.mutable_update_mask()->add_paths(field);
  }
  if (update.update_mask().paths().empty()) return absl::OkStatus();
  update.set_data_block(id);
  *update.mutable_values() = wanted;
  return job.Apply(update);
}

}  // namespace

absl::Status WriteObjects(StageJob& job) {
  Id camera;
  for (const Part& part : job.stage.parts) {
    Place& place = job.group.places[part.label];
    v1::DataBlock block;
    if (part.is_camera) {
      block.mutable_camera();
    } else {
      v1::Object& object = *block.mutable_object();
      if (!part.parent.empty())
        object.mutable_parent()->set_data_block(job.group.places[part.parent].block);
      if (!place.skeleton.empty()) object.mutable_skeleton()->set_data_block(place.skeleton);
      if (!camera.empty()) object.mutable_data()->set_data_block(camera);
    }
    RETURN_IF_ERROR(place.block.empty() ? CreatePlayer(job, part, std::move(block), place)
                                        : UpdatePlayer(job, block, place.block));
    camera = part.is_camera ? place.block : Id();
  }
  return absl::OkStatus();
}

absl::Status WriteCollection(StageJob& job, bool shot_is_new) {
  v1::UpdateDataBlock update;
  v1::Collection& collection = *update.mutable_values()->mutable_collection();
  RETURN_IF_ERROR(job.WriteHeader(job.group.collection, update.values(), job.plan.name));
  std::set<Id> gone;
  for (const auto& [label, place] : job.Vanished()) gone.insert(place.block);
  std::set<Id> listed;
  ASSIGN_OR_RETURN(const BlockPtr block, job.snapshot().Block(job.group.collection));
  for (const v1::Reference& object : block->settings().collection().objects()) {
    ASSIGN_OR_RETURN(const BlockPtr member, job.snapshot().Block(object.data_block()));
    if (shot_is_new && job.group.Has(member)) continue;
    if (!gone.contains(object.data_block()) && listed.insert(object.data_block()).second)
      *collection.add_objects() = object;
  }
  for (const Part& part : job.stage.parts) {
    const Id& id = job.group.places[part.label].block;
    if (!part.is_camera && listed.insert(id).second) collection.add_objects()->set_data_block(id);
  }
  update.set_data_block(job.group.collection);
  update.mutable_update_mask()->add_paths("collection.objects");
  return job.Apply(update);
}

absl::Status DropVanished(StageJob& job) {
  ASSIGN_OR_RETURN(const BlockPtr shot, job.snapshot().Block(job.group.shot));
  std::set<Id> keyed;
  for (const RecordPtr& channel : shot->Scan(model::kChannelPrefix))
    keyed.insert(channel->channel().slot());
  const std::map<std::string, Place> vanished = job.Vanished();
  std::set<Id> needed = keyed;
  for (const Id& id : keyed) {
    for (RecordPtr slot = shot->Find(model::SlotKey(id));
         slot && needed.insert(slot->slot().parent()).second;)
      slot = shot->Find(model::SlotKey(slot->slot().parent()));
  }
  needed.erase(Id());
  google::protobuf::RepeatedPtrField<v1::Edit> edits;
  std::vector<std::string> dropped;
  std::vector<std::string> kept;
  for (const auto& [label, place] : vanished) {
    (needed.contains(place.shot_slot) ? kept : dropped).push_back(label);
    if (needed.contains(place.shot_slot)) continue;
    if (!place.block.empty()) edits.Add()->mutable_delete_data_block()->set_data_block(place.block);
    for (const auto& [animation, slot] : {std::pair{job.group.shot, place.shot_slot},
                                          std::pair{job.group.cache, place.cache_slot}}) {
      if (slot.empty()) continue;
      v1::DeleteSlot& remove = *edits.Add()->mutable_delete_slot();
      remove.set_animation(animation);
      remove.set_slot(slot);
    }
  }
  if (!edits.empty() && edit::WithDraft(job.transaction.Frozen(), edits).ok()) {
    RETURN_IF_ERROR(edit::Apply(job.transaction, edits).status());
    job.Warn(Text("Removed what the file no longer has: ", model::ListNames(dropped), "."));
  } else {
    kept.insert(kept.end(), dropped.begin(), dropped.end());
  }
  if (!kept.empty()) {
    job.Warn(Text("The file no longer has ", model::ListNames(kept),
                  ". They have left the Collection ",
                  "and have no samples, but stay because they are keyed or used."));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::formats
