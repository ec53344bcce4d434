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
#include "server/model/record.h"
#include "server/model/skeleton.h"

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

// An animated property, and where a pose holds it.
struct Property {
  std::string path;
  model::Role role = model::Role::kOther;
  int width = 0;
  // For a transform's property the transform, and otherwise where its numbers start, side by side.
  int transform = -1;
  Place place = 0;
  // The joint that it lies beneath, if any.
  std::string joint;
};

// What one slot animates, laid out in lanes: its joints by depth, then its own transform, then any
// other transforms that paths name, and last all other properties.
struct Figure {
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

  int blocks = 0;
  std::vector<Row> rest;
  std::vector<Row> offsets;  // Empty if all are the identity.
  std::map<std::string, Property, std::less<>> properties;

  // Where one component of a property is: a part's first row, a component of it, and a lane.
  std::tuple<int, int, int> Locate(const Property& property, int index) const;

  // In which a channel of `rotation_euler` gives its angles.
  solve::EulerOrder OrderOf(const model::Record& channel, int transform) const;

  size_t Bytes() const;
};

// Of several properties that write one transform's rotation, the highest counts.
int RotationPriority(model::Role role, v1::RotationMode mode);

// `player` is the Object whose stored values are the rest, or null. `channels` are all that the
// slot has, in any layer.
Figure BuildFigure(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player,
                   std::span<const model::RecordPtr> channels);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_FIGURE_H_
