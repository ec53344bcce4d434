#include "server/eval/program.h"

#include <algorithm>

#include "server/eval/layout.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"

namespace pegbar::eval {
namespace {

using model::BlockPtr;
using model::Quoted;
using model::RecordPtr;
using model::Snapshot;
using model::Text;

constexpr size_t kMaxWarnings = 20;

// What a query's names stand for.
struct Cast {
  struct Member {
    RecordPtr slot;     // Null for an Object that plays nothing.
    BlockPtr skeleton;  // May be null.
  };

  BlockPtr subject;
  BlockPtr animation;  // May be null.
  std::vector<Member> members;

  const v1::DataBlock* player() const {
    return subject == animation ? nullptr : &subject->settings();
  }
};

absl::StatusOr<BlockPtr> FindSubject(const Snapshot& snapshot, const std::string& address) {
  absl::StatusOr<BlockPtr> animation = model::FindAnimation(snapshot, address);
  if (animation.ok()) return animation;
  absl::StatusOr<BlockPtr> object = model::FindBlock(snapshot, address, v1::DATA_BLOCK_TYPE_OBJECT);
  if (object.ok() || !absl::IsNotFound(animation.status())) return object.ok() ? object : animation;
  return model::NotFound(animation.status().message(),
                         "; the subject must be an animation or object");
}

absl::StatusOr<BlockPtr> SkeletonOf(const Snapshot& snapshot, const v1::Reference& reference) {
  if (reference.data_block().empty()) return nullptr;
  ASSIGN_OR_RETURN(model::Referent skeleton, model::Follow(snapshot, reference));
  return std::move(skeleton.block);
}

absl::Status CastObject(const Snapshot& snapshot, Cast& cast) {
  const v1::DataBlock& object = cast.subject->settings();
  Cast::Member& member = cast.members.emplace_back();
  ASSIGN_OR_RETURN(member.skeleton, SkeletonOf(snapshot, object.object().skeleton()));
  if (!object.has_assignment()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const model::Referent played,
                   model::Follow(snapshot, object.assignment().animation()));
  cast.animation = played.block;
  ASSIGN_OR_RETURN(member.slot, model::FindSlot(*cast.animation, object.assignment().slot()));
  if (!member.skeleton) {
    ASSIGN_OR_RETURN(member.skeleton, SkeletonOf(played.snapshot, member.slot->slot().skeleton()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Cast> FindCast(const Snapshot& snapshot, const v1::PoseQuery& query) {
  Cast cast;
  ASSIGN_OR_RETURN(cast.subject, FindSubject(snapshot, query.subject()));
  if (cast.subject->type() == v1::DATA_BLOCK_TYPE_OBJECT) {
    if (!query.slot().empty()) {
      return model::InvalidValue(model::Describe(*cast.subject), " has no slots to choose from");
    }
    RETURN_IF_ERROR(CastObject(snapshot, cast));
    return cast;
  }
  cast.animation = cast.subject;
  std::vector<RecordPtr> slots = cast.animation->Slots();
  if (!query.slot().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr slot, model::FindSlot(*cast.animation, query.slot()));
    slots = {slot};
  }
  for (const RecordPtr& slot : slots) {
    ASSIGN_OR_RETURN(BlockPtr skeleton, SkeletonOf(snapshot, slot->slot().skeleton()));
    cast.members.push_back({slot, std::move(skeleton)});
  }
  return cast;
}

void WarnOfMissingJoints(const Figure& figure, const BlockPtr& skeleton,
                         std::vector<std::string>& warnings) {
  for (const auto& [path, property] : figure.properties) {
    if (property.joint.empty()) continue;
    if (!skeleton) {
      warnings.push_back(Text(Quoted(path), " moves no joint: its slot has no skeleton"));
    } else if (!figure.joints->position_by_name.contains(property.joint)) {
      warnings.push_back(Text(Quoted(path), " moves no joint: ", model::Describe(*skeleton),
                              " has none called ", Quoted(property.joint)));
    }
  }
}

absl::StatusOr<Performer> MakePerformer(const Snapshot& snapshot, const Cast& cast,
                                        const Cast::Member& member, std::span<const Playing> layers,
                                        ClipTable& clips) {
  // With those of muted layers too, so that the layout stays as layers are switched.
  std::vector<RecordPtr> channels;
  if (cast.animation) {
    for (const RecordPtr& strip : cast.animation->Scan(model::kStripPrefix)) {
      std::ranges::copy(
          cast.animation->Scan(model::ChannelPrefix(strip->strip().id(), member.slot->slot().id())),
          std::back_inserter(channels));
    }
  }
  std::shared_ptr<const model::Joints> joints;
  if (member.skeleton) {
    ASSIGN_OR_RETURN(joints, model::LoadJoints(snapshot, *member.skeleton));
  }
  Performer performer{.label = cast.player() ? cast.subject->name() : member.slot->slot().label(),
                      .figure = BuildFigure(std::move(joints), cast.player(), channels)};
  if (cast.animation) {
    ASSIGN_OR_RETURN(
        performer.steps,
        CompileSteps(*cast.animation, layers, member.slot->slot().id(), performer.figure, clips));
  }
  return performer;
}

absl::Status CheckSize(const Cast& cast) {
  int64_t joints = 0;
  for (const Cast::Member& member : cast.members) {
    joints += member.skeleton ? member.skeleton->settings().skeleton().joint_count() : 1;
  }
  if (joints <= model::kMaxJointsInEvaluation) return absl::OkStatus();
  return model::LimitExceeded("the slots of ", model::Describe(*cast.subject), " have ", joints,
                              " joints; the limit is ", model::kMaxJointsInEvaluation,
                              ", so evaluate a slot at a time");
}

absl::StatusOr<Program> Build(const Snapshot& snapshot, const Cast& cast,
                              const v1::PoseQuery& query) {
  RETURN_IF_ERROR(CheckSize(cast));
  Program program;
  program.dependencies.push_back(cast.subject->id());
  program.layout.mutable_rate()->set_numerator(model::kDefaultFrameRate);
  program.layout.mutable_rate()->set_denominator(1);
  if (cast.animation) {
    program.dependencies.push_back(cast.animation->id());
    *program.layout.mutable_rate() = cast.animation->settings().animation().rate();
  }
  ASSIGN_OR_RETURN(const std::vector<Playing> layers, PlayingLayers(cast.animation ? *cast.animation : *cast.subject, query.view()));
  ClipTable table;
  std::vector<std::string> warnings;
  for (const Cast::Member& member : cast.members) {
    ASSIGN_OR_RETURN(program.performers.emplace_back(),
                     MakePerformer(snapshot, cast, member, layers, table));
    WarnOfMissingJoints(program.performers.back().figure, member.skeleton, warnings);
    if (member.skeleton) program.dependencies.push_back(member.skeleton->id());
  }
  program.clips = std::move(table.clips);
  program.channels = std::move(table.channels);
  for (const RecordPtr& channel : table.overruled) {
    warnings.push_back(Text(model::Describe(*cast.animation, channel->key),
                            " does not play: the layer also keys that rotation in another way"));
  }
  if (warnings.size() > kMaxWarnings) {
    warnings[kMaxWarnings] = Text("and ", warnings.size() - kMaxWarnings, " more");
    warnings.resize(kMaxWarnings + 1);
  }
  program.layout.mutable_warnings()->Add(warnings.begin(), warnings.end());
  RETURN_IF_ERROR(model::WithContext(LayOutOutput(query, program), model::Describe(*cast.subject)));
  return program;
}

}  // namespace

size_t Program::Bytes() const {
  size_t bytes = sizeof(*this) + layout.SpaceUsedLong() + sizeof(RecordPtr) * channels.size();
  for (const Performer& performer : performers) {
    bytes += sizeof(performer) + performer.figure.Bytes() + sizeof(Pick) * performer.picks.size();
    bytes += performer.steps.bytes;
  }
  for (const Clip& clip : clips) bytes += clip.Bytes();
  // It keeps its channels' records alive after their data-block has left the cache.
  for (const RecordPtr& channel : channels) bytes += channel->bytes;
  return bytes;
}

absl::StatusOr<std::shared_ptr<const Program>> Compile(const Snapshot& snapshot,
                                                       const v1::PoseQuery& query) {
  ASSIGN_OR_RETURN(const Cast cast, FindCast(snapshot, query));
  model::Digester key;
  key.Add("Program").Add(cast.subject->digest()).Add(query.slot()).Add(query.format());
  key.Add(cast.animation ? cast.animation->digest() : model::Digest());
  for (const Cast::Member& member : cast.members) {
    key.Add(member.skeleton ? member.skeleton->digest() : model::Digest());
  }
  key.Add(query.view().SerializeAsString());
  for (const std::string& target : query.targets()) key.Add(target);
  return snapshot.cache().GetOrMake<Program>(key.Finish(),
                                             [&] { return Build(snapshot, cast, query); });
}

}  // namespace pegbar::eval
