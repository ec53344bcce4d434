#include "server/eval/conversion.h"

#include <algorithm>

#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

void Write(const Eigen::Affine3d& change, int transform, std::map<int, Conversion>& by_block) {
  const int first_row = transform / kLanes * kRowsInBlock;
  const auto [at, is_new] = by_block.try_emplace(first_row, Conversion{first_row});
  Conversion& conversion = at->second;
  if (is_new) {
    std::ranges::fill(conversion.scale.lane, 1);
    std::ranges::fill(conversion.rotation[0].lane, 1);
  }
  const int lane = transform % kLanes;
  const double scale = std::cbrt(change.linear().determinant());
  const Eigen::Quaterniond turn = solve::FromMatrix(change.linear() / scale);
  conversion.scale.lane[lane] = static_cast<float>(scale);
  conversion.rotation[0].lane[lane] = static_cast<float>(turn.w());
  for (int c = 0; c < 3; ++c) {
    conversion.rotation[1 + c].lane[lane] = static_cast<float>(turn.vec()[c]);
    conversion.move[c].lane[lane] = static_cast<float>(change.translation()[c]);
  }
}

}  // namespace

Eigen::Affine3d OffsetOf(const v1::Joint& joint) {
  Eigen::Affine3d offset = Eigen::Affine3d::Identity();
  if (joint.offset().empty()) return offset;
  offset.affine() =
      Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(joint.offset().data()).cast<double>();
  return offset;
}

SkeletonChange::SkeletonChange(const Scope& scope, const Figure& figure) {
  const Skeleton& around = scope.outer->skeleton;
  if (!around || scope.skeleton.joints->hash == around.joints->hash) return;
  std::map<int, Conversion> out;
  std::map<int, Conversion> in;
  std::vector<bool> done(figure.rotation_modes.size());
  // Keys that are sent elsewhere keep their numbers.
  for (const auto& [text, name] : scope.names) {
    const Property* property = figure.Find(name);
    if (property && property->transform >= 0 && scope.binding.Moves(name.path))
      done[property->transform] = true;
  }
  for (const auto& [text, name] : scope.names) {
    const Property* property = figure.Find(name);
    if (!property || !name.path.moves_joint || done[property->transform]) continue;
    const v1::Joint* from = scope.skeleton.Find(name.path.joint);
    const v1::Joint* to = around.Find(name.outer->path.joint);
    if (!from || !to || std::ranges::equal(from->offset(), to->offset())) continue;
    const Eigen::Affine3d change = OffsetOf(*to).inverse() * OffsetOf(*from);
    if (!std::isnormal(static_cast<float>(change.linear().determinant()))) continue;
    done[property->transform] = true;
    Write(change, property->transform, out);
    Write(change.inverse(), property->transform, in);
    if (!change.linear().isDiagonal(1e-7)) turned.push_back(property->transform);
  }
  for (const auto& [row, conversion] : out) outward.push_back(conversion);
  for (const auto& [row, conversion] : in) inward.push_back(conversion);
  std::ranges::sort(turned);
}

Components SkeletonChange::Widen(const Figure& figure, Components components) const {
  if (turned.empty()) return components;
  for (size_t i = components.size(); i-- > 0;) {
    const Property& property = *figure.components[components[i]];
    if (!std::ranges::binary_search(turned, property.transform) ||
        property.role == model::Role::kScale)
      continue;
    const bool whole = components[i] == property.whole();
    for (int c = 0; c < property.width && !whole; ++c)
      components.push_back(property.first_component + c);
  }
  Tidy(components);
  return components;
}

}  // namespace pegbar::eval
