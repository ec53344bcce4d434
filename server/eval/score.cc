#include "server/eval/score.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"
#include "server/model/instancing.h"
#include "server/model/limits.h"
#include "server/model/main_root.h"

namespace pegbar::eval {
namespace {

using model::DataBlock;
using model::Id;
using model::RecordPtr;
using model::Text;

// Empty if no pair names the slot.
Id MappedSlot(const google::protobuf::RepeatedPtrField<v1::SlotMapping>& pairs, const Id& slot) {
  const auto pair = std::ranges::find(pairs, slot, &v1::SlotMapping::slot);
  return pair == pairs.end() ? Id() : pair->source_slot();
}

bool HasChannels(const ScoreLayer& layer) {
  return !layer.strips.empty() || std::ranges::any_of(layer.children, HasChannels);
}

class ScoreReader {
 public:
  ScoreReader(const Casting& casting, Score& score, int64_t& room, const Score* precedent)
      : casting_(casting),
        score_(score),
        room_(room),
        precedent_(precedent),
        any_slot_(casting.slot.empty()) {}

  absl::Status Read() {
    Scope& outermost =
        score_.scopes.emplace_back(Scope{.played = {casting_.played.snapshot, nullptr},
                                         .skeleton = casting_.target,
                                         .names = NamesOfNextScope()});
    ASSIGN_OR_RETURN(Scope* const top, Enter(outermost, casting_.played, casting_.slot,
                                             casting_.paths, casting_.joint_namespace));
    top->is_subject = true;
    ASSIGN_OR_RETURN(score_.top, SourceOf(*top, nullptr, 0));
    return absl::OkStatus();
  }

 private:
  Scope::Names& NamesOfNextScope() const {
    const size_t next = score_.scopes.size();
    return next < score_.names->size() ? (*score_.names)[next] : score_.names->emplace_back();
  }

  absl::Status Spend(size_t count) {
    score_.bytes += 320 * count;
    room_ -= static_cast<int64_t>(count);
    if (room_ >= 0) return absl::OkStatus();
    return model::LimitExceeded(Describe(*casting_.played.block),
                                " would bring the evaluation past ",
                                model::kMaxChannelsInEvaluation,
                                " channels and strips; evaluate fewer slots or objects at once");
  }

  // Only a batch of edits that is not yet checked can have a cycle or nest too deep.
  absl::Status Refusal() const {
    RETURN_IF_ERROR(model::InstancingCheck().Run(casting_.played.snapshot, *casting_.played.block));
    return model::Error(v1::ERROR_REASON_INTERNAL, "instances nest too deep");
  }

  absl::StatusOr<Scope*> Enter(Scope& outer, const model::Referent& played, const Id& slot,
                               const PathMappings& paths, const std::string& joint_namespace) {
    model::Digester key;
    key.Add(reinterpret_cast<uintptr_t>(&outer)).Add(played.block->digest()).Add(slot);
    key.Add(played.snapshot.identity()).Add(joint_namespace);
    for (const v1::PathMapping& path : paths) key.Add(path.source_path()).Add(path.path());
    Scope*& scope = scopes_[key.Finish()];
    if (scope) return scope;
    Skeleton own;
    if (const RecordPtr record = played.block->Find(model::SlotKey(slot))) {
      ASSIGN_OR_RETURN(own, Skeleton::Load(played.snapshot, record->slot().skeleton()));
    }
    RETURN_IF_ERROR(
        Spend(1 + paths.size() + (outer.skeleton ? outer.skeleton.joints->list.size() : 0)));
    return scope = &score_.scopes.emplace_back(
               Scope{.played = played,
                     .slot = slot,
                     .skeleton = own ? own : outer.skeleton,
                     .outer = &outer,
                     .binding = Binding(paths, joint_namespace, own, outer.skeleton),
                     .names = NamesOfNextScope()});
  }

  // Of a keyframe or Meta strip, or with null of the scope's whole Animation.
  absl::StatusOr<const Source*> SourceOf(Scope& scope, const v1::Strip* strip, int depth) {
    const Id holder = strip ? strip->id() : Id();
    const auto [known, is_new] = sources_.try_emplace(std::pair(&scope, holder));
    if (!is_new) {
      if (known->second) return known->second;
      return Refusal();
    }
    Source& source = score_.sources.emplace_back();
    source.scope = &scope;
    if (strip && strip->has_keyframe()) {
      if (!any_slot_) RETURN_IF_ERROR(BindChannels(scope, holder, source));
    } else {
      source.kind = strip ? Source::Kind::kMeta : Source::Kind::kAnimation;
      ASSIGN_OR_RETURN(source.layers, LayersIn(scope, holder, depth + 1));
      source.has_channels = std::ranges::any_of(source.layers, HasChannels);
    }
    return sources_[{&scope, holder}] = &source;
  }

  absl::Status BindChannels(Scope& scope, const Id& strip, Source& source) {
    const auto channels = scope.played.block->Scan(model::ChannelPrefix(strip, scope.slot));
    RETURN_IF_ERROR(Spend(channels.size()));
    const Source* before = precedent_ ? &precedent_->sources[score_.sources.size() - 1] : nullptr;
    source.channels.reserve(channels.size());
    for (size_t i = 0; i < channels.size(); ++i) {
      source.channels.push_back(
          {channels[i], before ? before->channels[i].name : &scope.Resolve(channels[i]->path)});
    }
    source.has_channels = !channels.empty();
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<ScoreLayer>> LayersIn(Scope& scope, const Id& holder, int depth) {
    const DataBlock& animation = *scope.played.block;
    std::vector<ScoreLayer> layers;
    for (const RecordPtr& record : animation.ChildrenOf(holder)) {
      if (depth > model::kMaxNesting) return Refusal();
      ScoreLayer& layer = layers.emplace_back(ScoreLayer{record, &scope});
      const std::vector<RecordPtr> strips = animation.StripsOf(record->layer().id());
      RETURN_IF_ERROR(Spend(strips.size()));
      for (const RecordPtr& strip : strips) {
        ASSIGN_OR_RETURN(ScoreStrip read, ReadStrip(scope, strip, depth));
        if (!read.source || !(any_slot_ || read.source->has_channels)) continue;
        if (strip->strip().has_placement()) Place(scope, read);
        layer.strips.push_back(std::move(read));
      }
      ASSIGN_OR_RETURN(layer.children, LayersIn(scope, record->layer().id(), depth + 1));
    }
    return layers;
  }

  absl::StatusOr<ScoreStrip> ReadStrip(Scope& scope, const RecordPtr& record, int depth) {
    const v1::Strip& settings = record->strip();
    ScoreStrip strip{record};
    if (settings.has_animation()) {
      RETURN_IF_ERROR(ReadInstance(scope, depth, strip));
      return strip;
    }
    strip.timing = model::Timing(settings, {});
    const v1::ReferenceStrip& reference = settings.reference();
    const RecordPtr holder = model::HolderOfContent(*scope.played.block, record);
    const bool own_slot = any_slot_ || reference.slots().empty();
    const Id slot = own_slot ? scope.slot : MappedSlot(reference.slots(), scope.slot);
    if (!holder || (slot.empty() && !any_slot_)) return strip;
    Scope* inner = &scope;
    if (slot != scope.slot || !reference.paths().empty()) {
      ASSIGN_OR_RETURN(inner, Enter(scope, scope.played, slot, reference.paths(), ""));
      inner->is_subject = scope.is_subject;
    }
    ASSIGN_OR_RETURN(strip.source, SourceOf(*inner, &holder->strip(), depth));
    return strip;
  }

  absl::Status ReadInstance(Scope& scope, int depth, ScoreStrip& strip) {
    const DataBlock& animation = *scope.played.block;
    const v1::AnimationStrip& instance = strip.settings().animation();
    const auto source_of = [&](const model::Referent& played,
                               const Id& slot) -> absl::StatusOr<const Source*> {
      ASSIGN_OR_RETURN(Scope* const inner,
                       Enter(scope, played, slot, instance.paths(), instance.joint_namespace()));
      return SourceOf(*inner, nullptr, depth);
    };
    ASSIGN_OR_RETURN(const model::Referent source,
                     Follow(scope.played.snapshot, instance.source()));
    strip.timing = model::Timing(strip.settings(), {RateOf(animation), RateOf(*source.block)});
    if (source.block->is_placeholder()) {
      score_.warnings.push_back(model::DescribeAbsence(*source.block));
      return absl::OkStatus();
    }
    if (any_slot_) {
      ASSIGN_OR_RETURN(strip.source, source_of(source, {}));
      return absl::OkStatus();
    }
    const RecordPtr own = animation.Find(model::SlotKey(scope.slot));
    const RecordPtr slot = SourceSlot(animation, instance, own->slot(), *source.block);
    if (!slot) {
      if (instance.slots().empty() && animation.Scan(model::kSlotPrefix).size() == 1) {
        Warn(scope, strip,
             Text(" plays nothing: pair a slot of ", Describe(*source.block), " with its own"));
      }
      if (MappedSlot(instance.slots(), scope.slot).empty()) return absl::OkStatus();
      Warn(scope, strip, Text(" plays a slot that ", Describe(*source.block), " no longer has"));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(strip.source, source_of(source, slot->slot().id()));
    if (instance.has_reference_pose()) strip.reference_pose = strip.source;
    if (!instance.reference_pose().has_animation()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const model::Referent posed,
                     Follow(scope.played.snapshot, instance.reference_pose().animation()));
    const RecordPtr posed_slot = MatchingSlot(*source.block, slot->slot(), *posed.block);
    strip.reference_pose = nullptr;
    if (posed_slot) {
      ASSIGN_OR_RETURN(strip.reference_pose, source_of(posed, posed_slot->slot().id()));
    } else {
      Warn(scope, strip,
           Text(" divides out rest: ", Describe(*posed.block), " has no slot ",
                model::Quoted(slot->slot().label())));
    }
    return absl::OkStatus();
  }

  void Place(Scope& scope, ScoreStrip& strip) {
    const v1::Placement& placement = strip.settings().placement();
    std::string joint = placement.joint();
    if (joint.empty() && !placement.own_transform() && scope.skeleton &&
        !scope.skeleton.joints->list.empty()) {
      joint = scope.skeleton.joints->list[model::MainRootOf(*scope.skeleton.joints)].name();
    }
    const std::string owner = joint.empty() ? "" : model::JointPath(joint);
    const auto resolve = [&](model::Role role) {
      return &scope.Resolve(*model::ParsePath(model::TransformPath(owner, role)));
    };
    const Name* location = resolve(model::Role::kLocation);
    if (!location->outermost) return;
    strip.placed = location;
    strip.turned = placement.heading() != 0 || !placement.rotation().empty();
    resolve(model::Role::kQuaternion);  // For the sake of masks.
  }

  void Warn(const Scope& scope, const ScoreStrip& strip, std::string_view text) {
    score_.warnings.push_back(Text(Describe(*scope.played.block, strip.record->key), text));
  }

  const Casting& casting_;
  Score& score_;
  int64_t& room_;
  const Score* const precedent_;
  const bool any_slot_;
  absl::flat_hash_map<model::Digest, Scope*> scopes_;
  // Null while it is being read.
  absl::flat_hash_map<std::pair<const Scope*, Id>, const Source*> sources_;
};

using AllNames = std::deque<Scope::Names>;

model::Digest DigestOfNames(const Score& score) {
  model::Digester digester;
  digester.Add("Names");
  absl::flat_hash_map<const Scope*, size_t> positions = {{nullptr, 0}};
  for (const Scope& scope : score.scopes) {
    positions.emplace(&scope, positions.size());
    digester.Add(positions.at(scope.outer)).Add(scope.names.size());
    for (const auto& [property, name] : scope.names) {
      digester.Add(property).Add(name.rotation_mode).Add(std::string(name.problem.message()));
      for (const Name* other : {name.outer, name.outermost})
        digester.Add(other ? std::string_view(other->path.property) : "");
    }
  }
  return digester.Finish();
}

}  // namespace

RecordPtr SourceSlot(const DataBlock& animation, const v1::AnimationStrip& strip,
                     const v1::Slot& slot, const DataBlock& source) {
  if (strip.slots().empty()) return model::MatchingSlot(animation, slot, source);
  return source.Find(model::SlotKey(MappedSlot(strip.slots(), slot.id())));
}

absl::StatusOr<std::shared_ptr<const Score>> ReadScore(const Casting& casting, int64_t& room,
                                                       const Score* precedent) {
  const auto read = [&](std::shared_ptr<AllNames> names,
                        int64_t& left) -> absl::StatusOr<std::shared_ptr<Score>> {
    auto score = std::make_shared<Score>();
    score->names = std::move(names);
    RETURN_IF_ERROR(ScoreReader(casting, *score, left, precedent).Read());
    return score;
  };
  int64_t room_before = room;
  ASSIGN_OR_RETURN(std::shared_ptr<Score> score,
                   read(precedent ? precedent->names : std::make_shared<AllNames>(), room));
  if (!precedent) {
    // Names take more memory than a short clip's keys, and most clips of a skeleton have the same.
    const auto shared = casting.played.snapshot.cache().Intern(DigestOfNames(*score), score->names);
    if (shared != score->names) {
      ASSIGN_OR_RETURN(score, read(shared, room_before));
    }
  }
  // A cached score must not keep a draft's chunks alive, and answers for the data-blocks that it
  // does.
  absl::flat_hash_set<const DataBlock*> held;
  for (Scope& scope : score->scopes) {
    scope.played.snapshot = scope.played.snapshot.With(nullptr);
    const DataBlock* block = scope.played.block.get();
    if (block && held.insert(block).second) score->bytes += block->Bytes();
  }
  return score;
}

}  // namespace pegbar::eval
