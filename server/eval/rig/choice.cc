#include "server/eval/rig/choice.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

using model::Referent;
using model::Snapshot;
using model::Text;
using Rigs = RigChoice::value_type;

class RigFinder {
 public:
  explicit RigFinder(std::vector<std::string>& warnings) : warnings_(warnings) {}

  absl::StatusOr<Rigs> Find(const Member& member, const Score* score) {
    rigs_.clear();
    ids_.clear();
    visited_.clear();
    if (member.rig) Add(*member.rig);
    if (score && score->scopes.front().names.contains(model::kRigPath))
      RETURN_IF_ERROR(AddChosen(*score->top, member.casting->played.snapshot));
    if (score && ids_.empty()) WarnOfInstances(member, *score);
    return rigs_;
  }

 private:
  void Add(const Referent& rig) {
    if (!ids_.insert(rig.block->id()).second || rig.block->is_placeholder()) return;
    const auto [known, is_new] = loaded_.try_emplace(rig.block->digest());
    if (is_new) {
      // An override may no longer fit what it overrides.
      absl::StatusOr<model::RigGraph> graph = model::RigGraph::Read(rig.block->settings().rig());
      if (graph.ok()) {
        known->second = std::make_shared<const LoadedRig>(LoadedRig{rig.block, *std::move(graph)});
      } else {
        warnings_.push_back(
            Text(Describe(*rig.block), " poses nothing: ", graph.status().message()));
      }
    }
    if (known->second) rigs_.push_back(known->second);
  }

  absl::Status AddChosen(const Source& source, const Snapshot& snapshot) {
    if (!visited_.insert(&source).second) return absl::OkStatus();
    for (const BoundChannel& channel : source.channels) {
      const Name* name = channel.name->outermost;
      if (!name || name->path.property != model::kRigPath ||
          channel.record->channel().id_type() != v1::DATA_BLOCK_TYPE_RIG) {
        continue;
      }
      for (const records::Choice& choice : channel.record->value.channel().choices()) {
        if (choice.reference().data_block().empty()) continue;
        ASSIGN_OR_RETURN(const Referent rig, Follow(snapshot, choice.reference()));
        Add(rig);
      }
    }
    return AddChosen(source.layers, snapshot);
  }

  absl::Status AddChosen(std::span<const ScoreLayer> layers, const Snapshot& snapshot) {
    for (const ScoreLayer& layer : layers) {
      for (const ScoreStrip& strip : layer.strips) {
        if (visited_.contains(strip.source)) continue;
        Referent played{snapshot};
        if (strip.settings().has_animation()) {
          ASSIGN_OR_RETURN(played, Follow(snapshot, strip.settings().animation().source()));
        }
        RETURN_IF_ERROR(AddChosen(*strip.source, played.snapshot));
      }
      RETURN_IF_ERROR(AddChosen(layer.children, snapshot));
    }
    return absl::OkStatus();
  }

  void WarnOfInstances(const Member& member, const Score& score) {
    for (const Scope& scope : score.scopes) {
      if (!scope.played.block || scope.is_subject) continue;
      const model::RecordPtr slot = scope.played.block->Find(model::SlotKey(scope.slot));
      if (!slot || !slot->slot().has_rig()) continue;
      warnings_.push_back(Text(Describe(*scope.played.block), " is made for a rig, but ",
                               model::Quoted(member.label), " plays it without one"));
    }
  }

  std::vector<std::string>& warnings_;
  absl::flat_hash_map<model::Digest, std::shared_ptr<const LoadedRig>> loaded_;
  // These three are of the member at hand.
  Rigs rigs_;
  absl::flat_hash_set<model::Id> ids_;
  absl::flat_hash_set<const Source*> visited_;
};

bool UsesRigOverSlots(const Referent& animation) {
  for (const auto& [source, count] : animation.block->sources()) {
    v1::Reference reference;
    reference.ParseFromString(source.second);
    reference.set_data_block(source.first);
    const model::BlockPtr head = animation.snapshot.Block(source.first).value_or(nullptr);
    if (head && !head->settings().has_rig()) continue;
    const absl::StatusOr<Referent> rig = Follow(animation.snapshot, reference);
    if (!rig.ok()) continue;
    const auto graph = model::RigGraph::Read(rig->block->settings().rig());
    if (graph.ok() && graph->names_objects) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<RigChoice> ChooseRigs(const Cast& cast,
                                     std::span<const std::shared_ptr<const Score>> scores,
                                     std::vector<std::string>& warnings) {
  RigChoice choice;
  RigFinder finder(warnings);
  for (size_t i = 0; i < cast.members.size(); ++i) {
    ASSIGN_OR_RETURN(Rigs rigs, finder.Find(cast.members[i], scores[i].get()));
    if (rigs.empty()) continue;
    choice.resize(cast.members.size());
    choice[i] = std::move(rigs);
  }
  return choice;
}

std::vector<RigNeeds> ControlsOf(const Cast& cast, const RigChoice& choice) {
  std::vector<RigNeeds> needs(cast.members.size());
  for (size_t i = 0; i < needs.size(); ++i) {
    if (const std::optional<Referent>& rig = cast.members[i].rig) needs[i].rig = rig->block->id();
    if (choice.empty()) continue;
    for (const auto& rig : choice[i]) {
      for (const v1::RigControl& control : rig->graph.rig->controls())
        needs[i].controls.try_emplace(model::CustomPath(control.name()), control.rest());
    }
  }
  return needs;
}

absl::StatusOr<Cast> FindRiggedCast(const Referent& subject, const std::string& slot) {
  if (slot.empty() || subject.block->Scan(model::kSlotPrefix).size() < 2 ||
      !UsesRigOverSlots(subject)) {
    return FindCast(subject, slot);
  }
  ASSIGN_OR_RETURN(const model::RecordPtr asked, model::FindSlot(*subject.block, slot));
  ASSIGN_OR_RETURN(Cast cast, FindCast(subject, ""));
  for (Member& member : cast.members) {
    member.shown = member.casting->slot == asked->slot().id();
    if (member.shown) member.prefix.clear();
  }
  return cast;
}

}  // namespace pegbar::eval
