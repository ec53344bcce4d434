#include "server/eval/layout.h"

#include <algorithm>
#include <numeric>

#include "server/eval/coverage.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::eval {
namespace {

// Bounds what repeating a target in a query can ask for.
constexpr size_t kMaxTargets = 1 << 18;
constexpr size_t kMaxBytes = size_t{16} << 20;

// Something that a query may ask for.
struct Target {
  std::string name;
  // For a property: the name of the target that it belongs to.
  std::string owner;
  Performer* performer;
  Pick pick;
  int width;
  int parent = -1;  // Among all the targets.
};

int WidthOf(v1::PoseFormat format) {
  if (format == v1::POSE_FORMAT_WORLD_POSITIONS) return 3;
  return format == v1::POSE_FORMAT_LOCAL_TRANSFORMS ? 10 : kMatrixSize;
}

std::vector<Target> AllTargets(v1::PoseFormat format, std::vector<Performer>& performers) {
  std::vector<Target> targets;
  // For each performer, its first target or -1, and the nearest target that it hangs from.
  std::vector<std::pair<int, int>> places;
  for (Performer& performer : performers) {
    const bool shown =
        performer.shown && (performer.spatial || format == v1::POSE_FORMAT_PROPERTY_VALUES);
    int above = -1;
    if (performer.parent >= 0) {
      const auto [first, beyond] = places[performer.parent];
      above = first >= 0 && performer.parent_target >= 0 ? first + performer.parent_target : beyond;
    }
    places.emplace_back(shown ? static_cast<int>(targets.size()) : -1, above);
    if (!shown) continue;
    const std::string& prefix = performer.prefix;
    const Figure& figure = performer.figure;
    if (format == v1::POSE_FORMAT_PROPERTY_VALUES) {
      for (const auto& [path, property] : figure.properties) {
        targets.push_back({prefix + path,
                           property.joint.empty() ? performer.label : prefix + property.joint,
                           &performer,
                           {.property = &property},
                           property.width});
        performer.steps.need_euler_hints |= property.role == model::Role::kEuler;
      }
    } else if (figure.joints) {
      const int first = static_cast<int>(targets.size());
      for (int i = 0; i < figure.joints->list.size(); ++i) {
        const v1::Joint& joint = figure.joints->list[i];
        targets.push_back({prefix + joint.name(),
                           "",
                           &performer,
                           {.target = i},
                           WidthOf(format),
                           joint.has_parent() ? first + joint.parent() : above});
      }
    } else {
      targets.push_back({performer.label, "", &performer, {}, WidthOf(format), above});
    }
  }
  return targets;
}

absl::Status AddSubtrees(const v1::PoseQuery& query, const std::vector<Performer>& performers,
                         const std::vector<Target>& targets, std::vector<int>& chosen) {
  if (query.subtrees().empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Coverage coverage, Coverage::OfSubtrees(performers, query.subtrees()));
  std::vector<bool> named(targets.size());
  for (const int i : chosen) named[i] = true;
  for (int i = 0; i < std::ssize(targets); ++i) {
    const Pick& pick = targets[i].pick;
    const Performer* performer = targets[i].performer;
    std::string joint = pick.property ? pick.property->joint : "";
    if (!pick.property && performer->figure.joints)
      joint = performer->figure.joints->list[pick.target].name();
    if (!named[i] && coverage.Has(performer - performers.data(), joint)) chosen.push_back(i);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int>> Choose(const v1::PoseQuery& query,
                                        const std::vector<Target>& targets) {
  std::vector<int> chosen;
  if (!IsNarrowed(query)) {
    chosen.resize(targets.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    return chosen;
  }
  absl::flat_hash_map<std::string_view, std::vector<int>> by_name;
  for (int i = 0; i < std::ssize(targets); ++i) {
    by_name[targets[i].name].push_back(i);
    if (!targets[i].owner.empty()) by_name[targets[i].owner].push_back(i);
  }
  for (const std::string& name : query.targets()) {
    const auto found = by_name.find(name);
    if (found != by_name.end() && chosen.size() <= kMaxTargets) {
      chosen.insert(chosen.end(), found->second.begin(), found->second.end());
    }
    if (found != by_name.end()) continue;
    std::vector<std::string> names;
    names.reserve(targets.size());
    for (const Target& target : targets) names.push_back(target.name);
    const bool values = query.format() == v1::POSE_FORMAT_PROPERTY_VALUES;
    return model::NotFound(values ? "nothing is animated at " : "no joint or target is called ",
                           model::Quoted(name), names.empty() ? "" : "; there are ",
                           model::ListNames(names, name));
  }
  return chosen;
}

void AddParents(const std::vector<Target>& targets, const std::vector<int>& chosen,
                v1::PoseLayout& layout) {
  // For each target, the output position of it or else of its nearest chosen ancestor.
  std::vector<int> nearest(targets.size(), -1);
  for (int i = 0; i < std::ssize(chosen); ++i) nearest[chosen[i]] = i;
  const auto above = [&](int i) { return targets[i].parent < 0 ? -1 : nearest[targets[i].parent]; };
  for (int i = 0; i < std::ssize(targets); ++i) {
    if (nearest[i] < 0) nearest[i] = above(i);
  }
  for (const int i : chosen) layout.add_parents(above(i));
}

void AddKinds(const std::vector<Target>& targets, const std::vector<int>& chosen,
              const NameTable& names, v1::PoseLayout& layout) {
  const auto kind_of = [&](int i) { return targets[i].pick.property->kind; };
  if (std::ranges::none_of(chosen, model::IsDiscrete, kind_of)) return;
  for (const int i : chosen) layout.add_kinds(kind_of(i));
  layout.mutable_names()->Add(names.names().begin(), names.names().end());
}

// Has each parent evaluated whose descendants' world matrices are wanted.
void LinkParents(std::vector<Performer>& performers) {
  for (int i = static_cast<int>(performers.size()) - 1; i >= 0; --i) {
    const Performer& performer = performers[i];
    if (performer.parent < 0 || (performer.picks.empty() && performer.children.empty())) continue;
    performers[performer.parent].children.push_back(i);
  }
}

}  // namespace

void SetFingerprint(v1::PoseLayout& layout) {
  layout.clear_fingerprint();
  layout.set_fingerprint(model::DigestOf(layout.SerializeAsString()).low | 1);
}

absl::Status LayOutOutput(const v1::PoseQuery& query, const NameTable& names, Program& program) {
  RETURN_IF_ERROR(model::CheckEnum(query.format(), v1::PoseFormat_MAX, "the pose format"));
  v1::PoseLayout& layout = program.layout;
  layout.set_format(std::max(query.format(), v1::POSE_FORMAT_WORLD_MATRICES));
  const bool values = layout.format() == v1::POSE_FORMAT_PROPERTY_VALUES;
  std::vector<Target> targets = AllTargets(layout.format(), program.performers);
  ASSIGN_OR_RETURN(std::vector<int> chosen, Choose(query, targets));
  RETURN_IF_ERROR(AddSubtrees(query, program.performers, targets, chosen));
  size_t bytes = 0;
  for (const int i : chosen) {
    Target& target = targets[i];
    bytes += target.name.size() + sizeof(float) * target.width;
    if (chosen.size() > kMaxTargets || bytes > kMaxBytes) {
      return model::LimitExceeded(
          "one pose would be far over 4 MiB; ask for fewer targets at once");
    }
    target.pick.offset = layout.pose_size();
    target.performer->picks.push_back(target.pick);
    target.performer->picks_all = !IsNarrowed(query);
    layout.add_targets(target.name);
    if (values) layout.add_widths(target.width);
    layout.set_pose_size(layout.pose_size() + target.width);
  }
  values ? AddKinds(targets, chosen, names, layout) : AddParents(targets, chosen, layout);
  if (layout.format() <= v1::POSE_FORMAT_WORLD_POSITIONS) LinkParents(program.performers);
  SetFingerprint(layout);
  return absl::OkStatus();
}

std::vector<Troupe> DivideIntoTroupes(const v1::PoseQuery& query, const Program& program) {
  // A few characters, whose matrices fit in a core's nearest cache.
  constexpr int kNumbersInTroupe = 3000;
  const auto count = static_cast<int>(program.performers.size());
  std::vector<Troupe> troupes(1);
  int last_needed = IsNarrowed(query) || program.rigging ? count : -1;
  for (int i = 0; i < count; ++i) {
    const Performer& performer = program.performers[i];
    const int number = performer.picks.empty() ? 0 : performer.picks.front().offset;
    if (i > last_needed && number - troupes.back().first_number >= kNumbersInTroupe) {
      troupes.back().end_performer = i;
      troupes.back().end_number = number;
      troupes.push_back({.first_performer = i, .first_number = number});
    }
    for (const int child : performer.children) last_needed = std::max(last_needed, child);
  }
  troupes.back().end_performer = count;
  troupes.back().end_number = program.layout.pose_size();
  return troupes;
}

}  // namespace pegbar::eval
