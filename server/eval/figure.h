#ifndef PEGBAR_SERVER_EVAL_FIGURE_H_
#define PEGBAR_SERVER_EVAL_FIGURE_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/eval/kernels/lanes.h"
#include "server/eval/score.h"

namespace pegbar::eval {

// A number's place in a pose, as row · kLanes + lane.
using Place = int;

// The place of one of a transform's rows, such as kScaleRow.
inline Place PlaceOf(int transform, int row) {
  return (transform / kLanes * kRowsInBlock + row) * kLanes + transform % kLanes;
}

// The first row, within a block, of a transform's property.
inline int RowOf(model::Role role) {
  if (role == model::Role::kLocation) return kLocationRow;
  return role == model::Role::kScale ? kScaleRow : kRotationRow;
}

inline float& At(Row* pose, Place place) { return pose[place / kLanes].lane[place % kLanes]; }
inline float At(const Row* pose, Place place) { return pose[place / kLanes].lane[place % kLanes]; }

// The numbers that stand for names in the poses of one program. 0 is none.
class NameTable {
 public:
  float CodeOf(const std::string& name);
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_ = {""};
  absl::flat_hash_map<std::string, int> codes_ = {{"", 0}};
};

// An animated property, and where a pose holds it.
struct Property {
  std::string path;
  model::Role role = model::Role::kOther;
  int width = 0;
  v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED;  // Unless it is discrete.
  v1::DataBlockType id_type = v1::DATA_BLOCK_TYPE_UNSPECIFIED;
  // For a transform's property the transform, and otherwise where its numbers start, side by side.
  int transform = -1;
  Place place = 0;
  // For a rotation that some layer mixes per component: the first row of its own numbers.
  int separate_row = -1;
  // Among the figure's components. A rotation has one more than its width, for the whole of it.
  int first_component = 0;
  // The joint that it lies beneath, if any.
  std::string joint;

  int whole() const { return first_component + width; }
  bool Takes(const model::Record& channel) const;
};

// What one slot animates, laid out in lanes: its joints by depth, then its own transform, then any
// other transforms that paths name, and last all other properties.
struct Figure {
  Figure() = default;
  Figure(Figure&&) = default;
  Figure& operator=(Figure&&) = default;

  // Null without a skeleton, when the one target is the figure itself.
  std::shared_ptr<const model::Joints> joints;
  std::vector<Link> links;
  int root_transform = -1;
  // For each target.
  std::vector<int> transforms;

  // For each transform.
  std::vector<v1::RotationMode> rotation_modes;
  // Of its Euler values: that of its channels if they all agree, else that of its mode.
  std::vector<solve::EulerOrder> euler_orders;

  PoseShape shape;
  std::vector<Row> rest;
  std::vector<Row> offsets;  // Empty if all are the identity.
  std::vector<Tie> ties;
  std::vector<int> quaternion_rows;  // The first of each four that are separate quaternions.
  std::map<std::string, Property, std::less<>> properties;
  std::vector<const Property*> components;

  // Null if the name is not bound, or nothing animates it.
  const Property* Find(const Name& name) const;
  // The rotation property of the mode of a transform that has `other`. May be null.
  const Property* PosingRotation(const Property& other) const;
  bool Poses(const Property& rotation) const;

  // Where one component of a property is: a part's first row, a component of it, and a lane.
  std::tuple<int, int, int> Locate(const Property& property, int index) const;

  // The rotation mode by which a channel of that transform is read.
  v1::RotationMode ModeOf(const Name& name, int transform) const;
  // In which a channel of `rotation_euler` gives its angles.
  solve::EulerOrder OrderOf(const BoundChannel& channel, int transform) const;

  size_t Bytes() const;
};

// Figures with the same are alike in everything, so that one can serve for all.
model::Digest DigestOfFigure(const Figure& figure);

// Of an array or vector whose items have no padding, for a digest.
template <typename Items>
std::string_view RawBytes(const Items& items) {
  return {reinterpret_cast<const char*>(items.data()), sizeof(*items.data()) * items.size()};
}

solve::EulerOrder EulerOrderOf(v1::RotationMode mode);
model::Role RoleOf(v1::RotationMode mode);
// That of a property's numbers as they are.
Form FormOf(const Property& property);

// Of several properties that write one transform's rotation, the highest counts.
int RotationPriority(model::Role role, v1::RotationMode mode);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_FIGURE_H_
