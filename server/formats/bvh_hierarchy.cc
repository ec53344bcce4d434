#include "server/formats/bvh_hierarchy.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "server/formats/names.h"
#include "server/model/limits.h"

namespace pegbar::formats {
namespace {

using model::Quoted;
using model::Role;

constexpr std::string_view kAxes = "XYZ";

std::optional<BvhColumn> ParseColumn(std::string_view word, int joint) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!IsKeyword(word.substr(0, 1), kAxes.substr(axis, 1))) continue;
    if (IsKeyword(word.substr(1), "position")) return BvhColumn{joint, Role::kLocation, axis};
    if (IsKeyword(word.substr(1), "rotation")) return BvhColumn{joint, Role::kEuler, axis};
    if (IsKeyword(word.substr(1), "scale")) return BvhColumn{joint, Role::kScale, axis};
  }
  return std::nullopt;
}

// Rotations multiply as listed, so the last listed applies first.
v1::RotationMode EulerMode(std::span<const BvhColumn> columns) {
  std::string applied;
  for (const BvhColumn& column : columns) {
    if (column.role == Role::kEuler) applied.insert(applied.begin(), kAxes[column.axis]);
  }
  // The API numbers the Euler modes in alphabetical order.
  std::string order(kAxes);
  for (int mode = v1::ROTATION_MODE_XYZ;; ++mode) {
    std::string keyed = order;
    std::erase_if(keyed, [&](char axis) { return applied.find(axis) == std::string::npos; });
    if (keyed == applied) return static_cast<v1::RotationMode>(mode);
    std::ranges::next_permutation(order);
  }
}

class HierarchyReader {
 public:
  explicit HierarchyReader(BvhScanner& scanner) : scanner_(scanner) {}

  absl::StatusOr<BvhHierarchy> Read(std::vector<std::string>& warnings) && {
    scanner_.Take("HIERARCHY");
    RETURN_IF_ERROR(scanner_.Expect("ROOT"));
    do {
      RETURN_IF_ERROR(OpenJoint());
      while (!open_.empty()) RETURN_IF_ERROR(ReadStatement());
      scanner_.Take("HIERARCHY");
    } while (scanner_.Take("ROOT"));

    int joint = 0;
    for (std::string& name : JointNames(std::move(names_), warnings)) {
      result_.skeleton.mutable_joints(joint++)->set_name(std::move(name));
    }
    return std::move(result_);
  }

 private:
  v1::Joint& joint() { return *result_.skeleton.mutable_joints(open_.back()); }
  std::string Label() const { return model::Text("joint ", Quoted(names_[open_.back()])); }

  absl::Status ReadStatement() {
    if (scanner_.Take("OFFSET")) {
      if (!joint().location().empty()) return scanner_.Error(Label(), " has a second OFFSET.");
      return ReadVector(*joint().mutable_location());
    }
    if (scanner_.Take("CHANNELS")) return ReadChannels();
    if (scanner_.Take("JOINT")) return OpenJoint();
    if (scanner_.Take("End") || scanner_.Take("EndSite")) return ReadEndSite();
    if (!scanner_.Take("}")) {
      return scanner_.Unexpected(
          model::Text("OFFSET, CHANNELS, JOINT, End Site or the } of ", Label()));
    }
    if (joint().location().empty()) return scanner_.Error(Label(), " has no OFFSET.");
    open_.pop_back();
    return absl::OkStatus();
  }

  absl::Status OpenJoint() {
    const int index = result_.skeleton.joints_size();
    if (index == model::kMaxJoints) {
      return model::LimitExceeded("The file has more than ", model::kMaxJoints, " joints.");
    }
    v1::Joint& added = *result_.skeleton.add_joints();
    if (!open_.empty()) added.set_parent(open_.back());
    added.set_rotation_mode(v1::ROTATION_MODE_XYZ);
    names_.emplace_back(scanner_.Name());
    open_.push_back(index);
    return scanner_.Expect("{");
  }

  absl::Status ReadVector(google::protobuf::RepeatedField<float>& vector) {
    for (int axis = 0; axis < 3; ++axis) {
      ASSIGN_OR_RETURN(const double number, scanner_.Number());
      vector.Add(static_cast<float>(number));
    }
    return absl::OkStatus();
  }

  absl::Status ReadChannels() {
    std::vector<BvhColumn>& columns = result_.columns;
    // Readers would disagree about the order of the columns.
    if (!columns.empty() && columns.back().joint >= open_.back()) {
      return scanner_.Error(Label(), " must list its CHANNELS once, before its children.");
    }
    ASSIGN_OR_RETURN(const double declared, scanner_.Number());
    std::vector<BvhColumn> own;
    while (const std::optional<BvhColumn> column = ParseColumn(scanner_.Peek(), open_.back())) {
      const std::string_view word = scanner_.Word();
      if (std::ranges::find(own, *column) != own.end()) {
        return scanner_.Error(Label(), " lists the channel ", Quoted(word), " twice.");
      }
      own.push_back(*column);
    }
    const auto listed = static_cast<double>(own.size());
    if (listed < declared) {
      return scanner_.Unexpected(model::Text("channel ", own.size() + 1, " of ", declared, " of ",
                                             Label(), ", such as Xrotation,"));
    }
    if (listed > declared) {
      return scanner_.Error(Label(), " declares ", declared, " CHANNELS but lists ", listed, ".");
    }
    joint().set_rotation_mode(EulerMode(own));
    columns.insert(columns.end(), own.begin(), own.end());
    return absl::OkStatus();
  }

  absl::Status ReadEndSite() {
    scanner_.Name();
    RETURN_IF_ERROR(scanner_.Expect("{"));
    RETURN_IF_ERROR(scanner_.Expect("OFFSET"));
    google::protobuf::RepeatedField<float> tip;
    RETURN_IF_ERROR(ReadVector(tip));
    if (joint().tip().empty()) *joint().mutable_tip() = std::move(tip);
    if (scanner_.Take("CHANNELS") && !scanner_.Take("0")) {
      return scanner_.Error("the End Site of ", Label(), " has channels; make it a JOINT.");
    }
    return scanner_.Expect("}");
  }

  BvhScanner& scanner_;
  BvhHierarchy result_;
  std::vector<std::string> names_;
  // The joints whose braces are open, outermost first.
  std::vector<int> open_;
};

}  // namespace

absl::StatusOr<BvhHierarchy> ReadBvhHierarchy(BvhScanner& scanner,
                                              std::vector<std::string>& warnings) {
  return HierarchyReader(scanner).Read(warnings);
}

}  // namespace pegbar::formats
