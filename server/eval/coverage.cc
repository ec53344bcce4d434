#include "server/eval/coverage.h"

#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

// -1 if it has none of that name.
int JointOf(const Performer& performer, const std::string& name) {
  if (!performer.figure.joints) return -1;
  const auto found = performer.figure.joints->position_by_name.find(name);
  return found == performer.figure.joints->position_by_name.end() ? -1 : found->second;
}

absl::Status NoSuchSubtree(std::span<const Performer> performers, const std::string& name) {
  std::vector<std::string> names;
  for (const Performer& performer : performers) {
    if (!performer.shown) continue;
    names.push_back(performer.label);
    if (!performer.figure.joints) continue;
    for (const v1::Joint& joint : performer.figure.joints->list)
      names.push_back(performer.prefix + joint.name());
  }
  return model::NotFound("no joint, object or collection is called ", model::Quoted(name),
                         names.empty() ? "" : "; there are ", model::ListNames(names, name));
}

}  // namespace

Coverage::Coverage(std::span<const Performer> performers)
    : performers_(performers), entries_(performers.size()) {
  for (size_t i = 0; i < performers.size(); ++i) {
    if (const auto& joints = performers[i].figure.joints)
      entries_[i].joints.resize(joints->list.size());
  }
}

absl::StatusOr<Coverage> Coverage::OfSubtrees(
    std::span<const Performer> performers,
    const google::protobuf::RepeatedPtrField<std::string>& names) {
  if (names.size() > model::kMaxSelectorEntries) {
    return model::LimitExceeded(names.size(), " subtrees are named; the limit is ",
                                model::kMaxSelectorEntries);
  }
  Coverage coverage(performers);
  for (const std::string& name : names) {
    bool found = false;
    for (size_t i = 0; i < performers.size(); ++i) {
      const Performer& performer = performers[i];
      if (!performer.shown) continue;
      const int joint = name.starts_with(performer.prefix)
                            ? JointOf(performer, name.substr(performer.prefix.size()))
                            : -1;
      if (joint >= 0) coverage.entries_[i].joints[joint] = true;
      if (joint < 0 && name == performer.label) coverage.AddWhole(i);
      found |= joint >= 0 || name == performer.label;
    }
    if (!found) return NoSuchSubtree(performers, name);
  }
  coverage.AddDescendants();
  return coverage;
}

Coverage Coverage::OfColumns(std::span<const Performer> performers,
                             std::span<const Column> columns) {
  Coverage coverage(performers);
  for (const Column& column : columns) {
    Entry& entry = coverage.entries_[column.performer];
    if (!entry.joints.empty()) entry.joints[column.pick->target] = true;
    if (std::exchange(entry.own, true)) continue;
    for (const int held : performers[column.performer].holds) coverage.entries_[held].own = true;
  }
  return coverage;
}

void Coverage::AddWhole(size_t performer) {
  Entry& entry = entries_[performer];
  if (std::exchange(entry.own, true)) return;
  entry.joints.assign(entry.joints.size(), true);
  for (const int held : performers_[performer].holds) AddWhole(held);
}

void Coverage::AddDescendants() {
  for (size_t i = 0; i < performers_.size(); ++i) {
    const Performer& performer = performers_[i];
    if (performer.parent >= 0) {
      const Entry& parent = entries_[performer.parent];
      const bool on_joint = !parent.joints.empty() && performer.parent_target >= 0;
      if (on_joint ? parent.joints[performer.parent_target] : parent.own) AddWhole(i);
    }
    std::vector<bool>& joints = entries_[i].joints;
    for (int j = 0; j < std::ssize(joints); ++j) {
      const v1::Joint& joint = performer.figure.joints->list[j];
      if (joint.has_parent() && joints[joint.parent()]) joints[j] = true;
    }
  }
}

void Coverage::AddAncestors() {
  for (size_t i = performers_.size(); i-- > 0;) {
    const Performer& performer = performers_[i];
    Entry& entry = entries_[i];
    for (int j = static_cast<int>(entry.joints.size()); j-- > 0;) {
      const v1::Joint& joint = performer.figure.joints->list[j];
      if (entry.joints[j] && joint.has_parent()) entry.joints[joint.parent()] = true;
    }
    if (!entry.own || performer.parent < 0) continue;
    Entry& parent = entries_[performer.parent];
    parent.own = true;
    if (!parent.joints.empty() && performer.parent_target >= 0)
      parent.joints[performer.parent_target] = true;
  }
}

bool Coverage::Has(size_t performer, const std::string& joint) const {
  const int position = joint.empty() ? -1 : JointOf(performers_[performer], joint);
  return position < 0 ? entries_[performer].own : entries_[performer].joints[position];
}

}  // namespace pegbar::eval
