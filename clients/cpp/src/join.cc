#include "clients/cpp/src/join.h"

#include <utility>

namespace pegbar::client {
namespace {

using google::protobuf::RepeatedField;

// Gives a column its full size: a single entry is repeated, and an empty column is all zero.
template <typename T>
void Expand(RepeatedField<T>& column, int size) {
  column.Resize(size, column.empty() ? T{} : T{column[0]});
}

template <typename T>
void AppendColumn(RepeatedField<T>& part, int part_size, RepeatedField<T>& whole, int whole_size) {
  if (part.empty() && whole.empty()) return;
  if (part.size() == 1 && whole.size() == 1 && part[0] == whole[0]) return;
  Expand(part, part_size);
  Expand(whole, whole_size);
  whole.MergeFrom(part);
}

}  // namespace

void Append(v1::Poses part, v1::Poses& whole) {
  if (whole.frames().empty()) {
    whole = std::move(part);
    return;
  }
  whole.mutable_frames()->MergeFrom(part.frames());
  whole.mutable_values()->append(part.values());
}

void Append(const v1::GhostSet& part, v1::GhostSet& whole) {
  whole.mutable_poses()->append(part.poses());
  whole.mutable_values()->append(part.values());
}

void Append(v1::Keys part, v1::Keys& whole) {
  if (whole.frames().empty()) {
    whole = std::move(part);
    return;
  }
  if (part.frames().empty()) return;
  const auto attribute = [&](auto* from, auto* to) {
    AppendColumn(*from, part.frames_size(), *to, whole.frames_size());
  };
  attribute(part.mutable_interpolations(), whole.mutable_interpolations());
  attribute(part.mutable_types(), whole.mutable_types());
  attribute(part.mutable_left_types(), whole.mutable_left_types());
  attribute(part.mutable_right_types(), whole.mutable_right_types());
  attribute(part.mutable_easings(), whole.mutable_easings());
  attribute(part.mutable_backs(), whole.mutable_backs());
  attribute(part.mutable_amplitudes(), whole.mutable_amplitudes());
  attribute(part.mutable_periods(), whole.mutable_periods());
  const auto handles = [&](auto* from, auto* to) {
    AppendColumn(*from, 2 * part.values_size(), *to, 2 * whole.values_size());
  };
  handles(part.mutable_left_handles(), whole.mutable_left_handles());
  handles(part.mutable_right_handles(), whole.mutable_right_handles());
  whole.mutable_frames()->MergeFrom(part.frames());
  whole.mutable_values()->MergeFrom(part.values());
  whole.mutable_names()->MergeFrom(part.names());
}

}  // namespace pegbar::client
