#include "server/eval/binding_report.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/contents.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

using model::Quoted;
using model::RecordPtr;
using model::Text;

constexpr int kMaxListed = 1'000;

absl::Status WhyUnbound(const BoundChannel& channel, const Member& member) {
  RETURN_IF_ERROR(WhyIdle(*channel.name, member.skeleton));
  const model::Path& path = channel.name->outermost->path;
  if (!member.spatial && path.role != model::Role::kOther && path.Owner().empty()) {
    return model::NotFound("moves nothing: ", Quoted(member.label), " has no transform");
  }
  const bool cel = channel.record->channel().kind() == v1::CHANNEL_KIND_CEL;
  if (!cel || !member.block || !member.block->settings().has_drawing_set()) return absl::OkStatus();
  absl::flat_hash_set<std::string_view> drawings = {""};
  for (const v1::Drawing& drawing : member.block->settings().drawing_set().drawings()) {
    drawings.insert(drawing.name());
  }
  for (const records::Choice& choice : channel.record->value.channel().choices()) {
    if (drawings.contains(choice.name())) continue;
    return model::NotFound("shows a drawing that ", Describe(*member.block),
                           " lacks: ", Quoted(choice.name()));
  }
  return absl::OkStatus();
}

class Reporter {
 public:
  absl::Status Add(const Member& member, const absl::Status& overall = absl::OkStatus()) {
    ASSIGN_OR_RETURN(const auto score, ReadScore(*member.casting, room_));
    for (const v1::PathMapping& mapping : member.casting->paths) {
      const auto fits = [&](const auto& name) {
        return LiesAt(name.second.path, mapping.source_path());
      };
      mapped_[mapping.source_path()] |= std::ranges::any_of(score->top->scope->names, fits);
    }
    absl::flat_hash_set<const model::Record*> counted;
    for (const Source& source : score->sources) {
      for (const BoundChannel& channel : source.channels) {
        if (!counted.insert(channel.record.get()).second) continue;
        Count(channel, overall.ok() ? WhyUnbound(channel, member) : overall);
      }
    }
    return absl::OkStatus();
  }

  BindingOutcome Finish() && {
    for (const auto& [path, used] : mapped_) {
      if (!used) outcome_.idle_mappings.push_back(path);
    }
    return std::move(outcome_);
  }

 private:
  void Count(const BoundChannel& channel, const absl::Status& status) {
    v1::BindingReport& report = outcome_.report;
    report.set_channel_count(report.channel_count() + 1);
    if (status.ok()) report.set_bound_count(report.bound_count() + 1);
    if (status.ok()) return;
    if (model::ReasonOf(status) == v1::ERROR_REASON_AMBIGUOUS)
      outcome_.ambiguity.Update(channel.name->problem);
    if (report.unbound_size() == kMaxListed) return;
    v1::UnboundChannel& unbound = *report.add_unbound();
    unbound.set_path(channel.record->channel().path());
    unbound.set_reason(Text("It ", status.message()));
  }

  BindingOutcome outcome_;
  std::map<std::string, bool> mapped_;
  int64_t room_ = model::kMaxChannelsInEvaluation;
};

}  // namespace

absl::Status WhyIdle(const Name& name, const Skeleton& posed) {
  if (!name.outermost) return model::WithContext(name.problem, "does not play");
  const std::string& joint = name.outermost->path.joint;
  if (joint.empty() || posed.Find(joint)) return absl::OkStatus();
  if (!posed) return model::NotFound("moves no joint: its slot has no skeleton");
  return model::NotFound("moves no joint: ", Describe(*posed.block), " has none called ",
                         Quoted(joint));
}

absl::StatusOr<BindingOutcome> ReportBinding(const model::Referent& stored) {
  ASSIGN_OR_RETURN(const model::Referent subject, ResolveOverride(stored));
  Reporter reporter;
  if (subject.block->settings().has_assignment()) {
    ASSIGN_OR_RETURN(const Member member, MemberFor(subject));
    if (member.casting) RETURN_IF_ERROR(reporter.Add(member));
  } else if (subject.block->settings().has_animation()) {
    ASSIGN_OR_RETURN(const Cast cast, FindCast(subject, ""));
    for (const Member& member : cast.members) RETURN_IF_ERROR(reporter.Add(member));
  } else {
    return model::NotFound(Describe(*subject.block), " plays no animation; assign it one first");
  }
  return std::move(reporter).Finish();
}

absl::StatusOr<std::shared_ptr<const BindingOutcome>> ReportBinding(
    const model::Referent& animation, const v1::AnimationStrip& strip) {
  ASSIGN_OR_RETURN(const model::Referent source, Follow(animation.snapshot, strip.source()));
  ASSIGN_OR_RETURN(const model::Contents contents, ContentsOf(source.snapshot, source.block));
  model::Digester key;
  key.Add("BindingOutcome").Add(contents.digest).Add(model::Serialize(strip));
  std::vector<Member> members;
  for (const RecordPtr& slot : animation.block->Slots()) {
    const RecordPtr played = SourceSlot(*animation.block, strip, slot->slot(), *source.block);
    if (!played) continue;
    ASSIGN_OR_RETURN(Member member, MemberFor(animation, slot->slot()));
    member.casting = {source, played->slot().id(), member.skeleton, strip.joint_namespace(),
                      strip.paths()};
    key.Add(slot->digest)
        .Add(played->digest)
        .Add(member.skeleton ? member.skeleton.block->digest() : model::Digest());
    members.push_back(std::move(member));
  }
  const auto report = [&]() -> absl::StatusOr<BindingOutcome> {
    Reporter reporter;
    for (const Member& member : members) RETURN_IF_ERROR(reporter.Add(member));
    for (const RecordPtr& slot : source.block->Slots()) {
      const auto plays = [&](const Member& m) { return m.casting->slot == slot->slot().id(); };
      if (std::ranges::any_of(members, plays)) continue;
      ASSIGN_OR_RETURN(const Member unplayed, MemberFor(source, slot->slot()));
      RETURN_IF_ERROR(
          reporter.Add(unplayed, model::NotFound("does not play: no slot is paired with its slot, ",
                                                 Quoted(unplayed.label))));
    }
    return std::move(reporter).Finish();
  };
  return animation.snapshot.cache().GetOrMake<BindingOutcome>(key.Finish(), report);
}

}  // namespace pegbar::eval
