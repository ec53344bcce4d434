#include "server/tools/pose_draft.h"

#include <algorithm>
#include <cmath>

#include "server/edit/apply.h"
#include "server/edit/links.h"
#include "server/model/check.h"
#include "server/model/contents.h"
#include "server/model/error.h"
#include "server/model/references.h"
#include "server/tools/channel_choice.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;
using model::Describe;
using model::RecordPtr;

constexpr int kMaxFramesAfterFirst = 1'000;

class Drafter {
 public:
  Drafter(const model::Snapshot& snapshot, const v1::ApplyPose& edit, const model::Referent& pose)
      : snapshot_(snapshot), edit_(edit), pose_(pose), draft_(snapshot) {}

  absl::StatusOr<PoseDraft> Run() && {
    ASSIGN_OR_RETURN(animation_, FindAnimation(snapshot_, edit_.channels().animation()));
    ASSIGN_OR_RETURN(slot_, FindSlot(*animation_, edit_.channels().slot()));
    if (IsAdditive(*animation_) && !IsAdditive(*pose_.block)) {
      return model::InvalidValue(Describe(*animation_), " holds differences and ",
                                 Describe(*pose_.block), " does not; apply an additive pose");
    }
    ASSIGN_OR_RETURN(const v1::FrameRange range, SourceRange());
    ASSIGN_OR_RETURN(std::vector<double> frames, FramesFor(range));
    RETURN_IF_ERROR(AddLayer());
    RETURN_IF_ERROR(AddStrip(range));

    v1::PoseQuery query;
    query.set_subject(animation_->id());
    query.set_slot(slot_->slot().id());
    ASSIGN_OR_RETURN(auto keyed, ChooseProperties(query));
    eval::CompileOptions options{.without_rigs = true};
    for (const auto& [path, components] : keyed) options.also.push_back(*model::ParsePath(path));
    ASSIGN_OR_RETURN(PropertyReader wanted,
                     PropertyReader::Open(draft_.snapshot(), query, options));
    PoseDraft draft{query, std::move(wanted), std::move(keyed), std::move(frames)};
    RETURN_IF_ERROR(ReportBinding(draft));
    return draft;
  }

 private:
  static bool IsAdditive(const DataBlock& animation) {
    return animation.settings().animation().additive();
  }

  absl::StatusOr<v1::FrameRange> SourceRange() const {
    RETURN_IF_ERROR(
        model::WithContext(model::CheckRange(edit_.source_range()), "the source range"));
    if (edit_.has_source_range()) return edit_.source_range();
    ASSIGN_OR_RETURN(const std::optional<v1::FrameRange> range,
                     KeyRangeOf(pose_.snapshot, *pose_.block));
    if (range) return *range;
    return model::InvalidValue(Describe(*pose_.block), " has no keys to apply");
  }

  // The last is the first on which the snippet has ended.
  absl::StatusOr<std::vector<double>> FramesFor(const v1::FrameRange& range) const {
    const model::RateChange to_animation(RateOf(*pose_.block), RateOf(*animation_));
    const double length = std::ceil(model::Snap(to_animation.Forward(range.end() - range.start())));
    if (length > kMaxFramesAfterFirst) {
      return model::LimitExceeded(Describe(*pose_.block), " would last ", length,
                                  " frames, and the limit is ", kMaxFramesAfterFirst,
                                  "; give a shorter source range, or play it in a strip");
    }
    RETURN_IF_ERROR(model::CheckFrame(edit_.frame() + length, "the snippet's last frame"));
    std::vector<double> frames(static_cast<size_t>(length) + 1);
    for (size_t i = 0; i < frames.size(); ++i) frames[i] = edit_.frame() + static_cast<double>(i);
    return frames;
  }

  absl::Status AddLayer() {
    v1::CreateLayer create;
    create.set_animation(animation_->id());
    v1::Layer& layer = *create.mutable_layer();
    layer.set_id(id_);
    layer.set_name(id_);
    layer.set_mix_mode(IsAdditive(*pose_.block) ? v1::MIX_MODE_COMBINE : v1::MIX_MODE_REPLACE);
    layer.set_influence(edit_.has_weight() ? edit_.weight() : 1);
    return edit::Apply(draft_, create).status();
  }

  // An Animation cannot play itself, so a pose that is or plays it is taken from a frozen copy.
  absl::StatusOr<v1::Reference> Source() {
    v1::Reference source = edit_.pose();
    if (!model::FollowsHead(source)) return source;
    ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(snapshot_, pose_.block));
    if (std::ranges::count(contents.followed, animation_->id()) == 0) return source;
    ASSIGN_OR_RETURN(*source.mutable_state(),
                     draft_.Freeze([&](model::Freezer& freezer) { return freezer.Freeze(pose_); }));
    return source;
  }

  absl::Status AddStrip(const v1::FrameRange& range) {
    RecordPtr played;
    if (edit_.pose_slot().empty()) played = MatchingSlot(*animation_, slot_->slot(), *pose_.block);
    if (!played) {
      ASSIGN_OR_RETURN(played, FindSlot(*pose_.block, edit_.pose_slot()));
    }
    v1::CreateStrip create;
    create.set_animation(animation_->id());
    v1::Strip& strip = *create.mutable_strip();
    strip.set_layer(id_);
    strip.set_offset(edit_.frame());
    *strip.mutable_source_range() = range;
    v1::AnimationStrip& content = *strip.mutable_animation();
    ASSIGN_OR_RETURN(*content.mutable_source(), Source());
    *content.mutable_paths() = edit_.paths();
    content.set_joint_namespace(edit_.joint_namespace());
    v1::SlotMapping& pair = *content.add_slots();
    pair.set_slot(slot_->slot().id());
    pair.set_source_slot(played->slot().id());
    ASSIGN_OR_RETURN(const v1::EditResult created, edit::Apply(draft_, create));
    strip_ = created.id();
    // The first strip of a shot may pin its skeleton, but the keys are for the one that it has.
    return draft_.Put(animation_->id(), slot_);
  }

  absl::StatusOr<std::map<std::string, std::vector<int>>> ChooseProperties(
      v1::PoseQuery query) const {
    ASSIGN_OR_RETURN(const auto matcher, MatcherFor(snapshot_, *animation_, edit_.channels()));
    query.mutable_view()->add_solo_layers(id_);
    ASSIGN_OR_RETURN(const PropertyReader reader,
                     PropertyReader::Open(draft_.snapshot(), query, {.without_rigs = true}));
    const eval::Figure& figure = reader.performer().figure;
    std::map<std::string, std::vector<int>> keyed;
    for (const int component : ChosenComponents(reader, matcher, query.slot())) {
      const eval::Property& property = *figure.components[component];
      const bool unbound = figure.joints && !property.joint.empty() &&
                           !figure.joints->position_by_name.contains(property.joint);
      if (unbound) continue;
      if (!model::IsRotation(property.role)) {
        keyed[property.path].push_back(component - property.first_component);
        continue;
      }
      const model::Role role = eval::RoleOf(figure.rotation_modes[property.transform]);
      std::vector<int>& all =
          keyed[model::TransformPath(model::ParsePath(property.path)->Owner(), role)];
      while (std::ssize(all) < model::WidthOf(role)) all.push_back(static_cast<int>(all.size()));
    }
    if (!keyed.empty()) return keyed;
    return model::NotFound("no channel of ", Describe(*pose_.block), " both binds to ",
                           Describe(*animation_, slot_->key), " and is chosen");
  }

  // The draft's own warnings would name the temporary strip.
  absl::Status ReportBinding(PoseDraft& draft) const {
    ASSIGN_OR_RETURN(const model::BlockPtr posed, draft_.snapshot().Block(animation_->id()));
    const RecordPtr strip = posed->Find(model::StripKey(strip_));
    ASSIGN_OR_RETURN(const auto outcome,
                     eval::ReportBinding({draft_.snapshot(), posed}, strip->strip().animation()));
    edit::Transaction notes(snapshot_);
    for (const std::string& path : outcome->idle_mappings) {
      notes.Warn(model::Text(model::Quoted(path), " is mapped, but ", Describe(*pose_.block),
                             R"( has no channel there; a joint's path is pose.bones["name"])"));
    }
    v1::EditResult result;
    RETURN_IF_ERROR(edit::Report(notes, *outcome, Describe(*animation_, slot_->key), result));
    draft.binding = result.binding();
    draft.warnings = notes.warnings();
    return absl::OkStatus();
  }

  const model::Snapshot& snapshot_;
  const v1::ApplyPose& edit_;
  const model::Referent& pose_;
  edit::Transaction draft_;
  const model::Id id_ = model::NewId();  // The layer's, and its name.
  model::Id strip_;
  model::BlockPtr animation_;
  RecordPtr slot_;
};

}  // namespace

absl::StatusOr<PoseDraft> DraftPose(const model::Snapshot& snapshot, const v1::ApplyPose& edit,
                                    const model::Referent& pose) {
  return Drafter(snapshot, edit, pose).Run();
}

}  // namespace pegbar::tools
