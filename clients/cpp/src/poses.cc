#include "pegbar/client/poses.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace pegbar::client {
namespace {

static_assert(std::endian::native == std::endian::little, "Poses are mapped without conversion.");

// 0 if the layout does not say.
int WidthOf(const v1::PoseLayout& layout, int target) {
  switch (layout.format()) {
    case v1::POSE_FORMAT_WORLD_MATRICES:
      return 12;
    case v1::POSE_FORMAT_WORLD_POSITIONS:
      return 3;
    case v1::POSE_FORMAT_LOCAL_TRANSFORMS:
      return 10;
    default:
      return target < layout.widths_size() ? layout.widths(target) : 0;
  }
}

absl::Status MalformedLayout() {
  return absl::InternalError("The server sent a layout whose targets do not add up to a pose.");
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Layout>> Layout::Create(v1::PoseLayout message) {
  Layout layout;
  layout.offsets_.push_back(0);
  for (int target = 0; target < message.targets_size(); ++target) {
    const int offset = layout.offsets_.back();
    const int width = WidthOf(message, target);
    if (width <= 0 || width > message.pose_size() - offset) return MalformedLayout();
    layout.offsets_.push_back(offset + width);
  }
  if (layout.offsets_.back() != message.pose_size()) return MalformedLayout();
  layout.message_ = std::move(message);
  return std::make_shared<const Layout>(std::move(layout));
}

std::optional<int> Layout::Find(std::string_view target) const {
  const auto& targets = message_.targets();
  const auto found = std::ranges::find(targets, target);
  if (found == targets.end()) return std::nullopt;
  return static_cast<int>(found - targets.begin());
}

absl::StatusOr<Poses> Poses::Create(int64_t revision, std::shared_ptr<const Layout> layout,
                                    v1::Poses message) {
  if (!layout || message.values().size() !=
                     sizeof(float) * layout->message().pose_size() * message.frames_size()) {
    return absl::InternalError("The server sent poses that do not fit their layout.");
  }
  Poses poses;
  poses.revision_ = revision;
  poses.layout_ = std::move(layout);
  poses.message_ = std::move(message);
  return poses;
}

std::optional<std::string_view> Poses::Name(int pose, int target) const {
  const v1::ChannelKind kind = layout_->kind(target);
  const bool named = kind == v1::CHANNEL_KIND_ENUM || kind == v1::CHANNEL_KIND_CEL ||
                     kind == v1::CHANNEL_KIND_ID_CHOOSER;
  const auto& names = layout_->message().names();
  const float position = *At(pose, target);
  const bool listed = position >= 0 && position < static_cast<float>(names.size());
  if (!named || !listed) return std::nullopt;
  return names[static_cast<int>(position)];
}

}  // namespace pegbar::client
