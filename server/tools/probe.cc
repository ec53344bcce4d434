#include "server/tools/probe.h"

#include <algorithm>

#include "server/eval/cast.h"
#include "server/eval/evaluator.h"
#include "server/eval/kernels/kernels.h"
#include "server/model/error.h"

namespace pegbar::tools {
namespace {

using model::Quoted;

// The one with the longest prefix that the path has.
absl::StatusOr<size_t> OwnerOf(const eval::Cast& cast, const std::string& path) {
  std::optional<size_t> owner;
  std::vector<std::string> prefixes;
  for (size_t i = 0; i < cast.members.size(); ++i) {
    const eval::Member& member = cast.members[i];
    if (!member.shown) continue;
    prefixes.push_back(member.prefix);
    if (path.starts_with(member.prefix) &&
        (!owner || member.prefix.size() > cast.members[*owner].prefix.size()))
      owner = i;
  }
  if (owner) return *owner;
  if (prefixes.empty()) return model::NotFound("nothing is animated at ", Quoted(path));
  return model::NotFound(Quoted(path), " needs its slot in front: ", model::ListNames(prefixes));
}

std::optional<v1::PropertyValue> StoredValue(const eval::Member& member, const model::Path& path) {
  if (!member.block) return std::nullopt;
  for (const auto& [text, value] : member.block->settings().properties()) {
    if (model::ParsePath(text)->property == path.property) return value;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Probe> Probe::Find(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                                  const std::string& path) {
  ASSIGN_OR_RETURN(const model::Referent subject, eval::SubjectOf(snapshot, query));
  ASSIGN_OR_RETURN(const eval::Cast cast, eval::FindCast(subject, query.slot()));
  Probe probe;
  ASSIGN_OR_RETURN(probe.performer_, OwnerOf(cast, path));
  const eval::Member& member = cast.members[probe.performer_];
  if (member.casting) probe.played_ = member.casting->played;
  const std::string rest = path.substr(member.prefix.size());
  const auto unless_joint = [&](const absl::Status& error) {
    if (!member.skeleton.Find(rest)) return error;
    return model::NotFound(Quoted(path), " is a joint; name one of its properties, such as ",
                           Quoted(member.prefix + model::JointPath(rest) + ".location"));
  };
  const absl::StatusOr<model::Path> parsed = model::ParsePath(rest);
  if (!parsed.ok()) return unless_joint(parsed.status());
  probe.path_ = *parsed;
  const model::Path& own = probe.path_;

  v1::PoseQuery narrowed = eval::Widened(query, v1::POSE_FORMAT_PROPERTY_VALUES);
  narrowed.add_targets(member.prefix + own.property);
  absl::StatusOr<eval::ProgramPtr> program =
      eval::Compile(snapshot, narrowed, {.without_rigs = true});
  if (absl::IsNotFound(program.status())) {
    const bool poses =
        own.moves_joint ? member.skeleton.Find(own.joint) != nullptr
                        : own.role != model::Role::kOther && own.Owner().empty() && member.spatial;
    if (!poses) probe.stored_ = StoredValue(member, own);
    if (poses || probe.stored_)
      program = eval::Compile(snapshot, narrowed, {.also = {own}, .without_rigs = true});
  }
  if (!program.ok()) return unless_joint(program.status());
  probe.program_ = *std::move(program);
  const auto& properties = probe.performer().figure.properties;
  const auto found = properties.find(own.property);
  if (found == properties.end())
    return unless_joint(model::NotFound("nothing is animated at ", Quoted(path)));
  probe.property_ = &found->second;
  const int width = probe.stored_ ? probe.stored_->numbers_size() : probe.property_->width;
  if (own.index && (*own.index >= width || model::HasNames(probe.property_->kind)))
    return model::NotFound(Quoted(own.property), " has no component ", *own.index);
  for (int c = 0; c < std::ssize(probe.performer().figure.components); ++c) {
    if (probe.Concerns(eval::Components{c})) probe.components_.push_back(c);
  }
  return probe;
}

v1::PropertyValue Probe::Read(std::vector<eval::Row> pose) const {
  v1::PropertyValue value = stored_.value_or(v1::PropertyValue());
  if (!stored_) {
    const eval::Figure& figure = performer().figure;
    std::vector<float> numbers(property_->width);
    eval::SplitRotations(figure.ties, pose.data());
    eval::WriteProperty(figure, *property_, pose.data(), numbers.data());
    eval::MakeFinite(numbers);
    if (model::HasNames(property_->kind)) {
      value.set_name(program_->layout.names(static_cast<int>(numbers[0])));
    } else {
      value.mutable_numbers()->Add(numbers.begin(), numbers.end());
    }
  }
  if (path_.index) {
    value.set_numbers(0, value.numbers(*path_.index));
    value.mutable_numbers()->Truncate(1);
  }
  return value;
}

bool Probe::Concerns(const eval::Property* property, std::optional<int> component) const {
  if (!property) return false;
  const eval::Figure& figure = performer().figure;
  const bool apart = !model::IsRotation(property_->role) ||
                     (property_->separate_row >= 0 && !figure.Poses(*property_));
  if (!apart)
    return model::IsRotation(property->role) && property->transform == property_->transform;
  return property == property_ && (!component || !path_.index || component == path_.index);
}

bool Probe::Concerns(const eval::BoundChannel& channel) const {
  return Concerns(performer().figure.Find(*channel.name), channel.record->Component());
}

bool Probe::Concerns(const eval::Components& components) const {
  return std::ranges::any_of(components, [&](int component) {
    const eval::Property* property = performer().figure.components[component];
    const int index = component - property->first_component;
    return Concerns(property, index < property->width ? std::optional(index) : std::nullopt);
  });
}

bool Probe::Concerns(const eval::Source& source) const {
  if (const auto known = concerned_.find(&source); known != concerned_.end()) return known->second;
  const auto concerns = [&](const auto& part) { return Concerns(part); };
  const bool any = std::ranges::any_of(source.channels, concerns) ||
                   std::ranges::any_of(source.layers, concerns);
  return concerned_[&source] = any;
}

bool Probe::Concerns(const eval::ScoreStrip& strip) const {
  return Concerns(*strip.source) || IsPlacedBy(strip);
}

bool Probe::Concerns(const eval::ScoreLayer& layer) const {
  const auto concerns = [&](const auto& part) { return Concerns(part); };
  return std::ranges::any_of(layer.strips, concerns) ||
         std::ranges::any_of(layer.children, concerns);
}

bool Probe::IsPlacedBy(const eval::ScoreStrip& strip) const {
  if (!strip.placed) return false;
  const eval::Property* location = performer().figure.Find(*strip.placed);
  return location == property_ || (strip.turned && model::IsRotation(property_->role) &&
                                   location->transform == property_->transform);
}

float Probe::WeightIn(const eval::Mask& mask) const {
  float weight = 0;
  for (const int component : components_) weight = std::max(weight, mask.WeightOf(component));
  return weight;
}

}  // namespace pegbar::tools
