#include "server/eval/clip.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "server/model/error.h"

namespace pegbar::eval {
namespace {

using model::RecordPtr;
using model::Role;

// A page has about this many keys of the clip's busiest channel.
constexpr double kKeysInPage = 32;
// But keys on whole frames, which may be dense, get pages of at least this many frames.
constexpr double kFramesInDensePage = 64;

Form FormOf(const model::Record& channel) {
  switch (channel.path.role) {
    case Role::kScale:
      return Form::kScale;
    case Role::kQuaternion:
      return channel.channel().kind() == v1::CHANNEL_KIND_ROTATION ? Form::kArc : Form::kQuaternion;
    case Role::kEuler:
      return Form::kEuler;
    case Role::kAxisAngle:
      return Form::kAxisAngle;
    default:
      return Form::kSum;
  }
}

// Where one component of a property goes: a part's first row, a component of the part and a lane.
std::tuple<int, int, int> Locate(const Figure& figure, const Property& property, int index) {
  if (property.role == Role::kOther) {
    const Place place = property.place + index;
    const int component = (place / kLanes - figure.blocks * kRowsInBlock) % 3;
    return {place / kLanes - component, component, place % kLanes};
  }
  const Place place = PlaceOf(property.transform, RowOf(property.role));
  return {place / kLanes, index, place % kLanes};
}

}  // namespace

size_t ClipPage::Bytes() const {
  size_t bytes = sizeof(*this) + sizeof(PartView) * views.size();
  for (const auto& part : parts) bytes += BytesOf(*part);
  return bytes;
}

Clip::Clip(const Figure& figure, std::span<const RecordPtr> channels,
           std::vector<RecordPtr>& overruled) {
  std::vector<const Property*> properties;
  absl::flat_hash_map<int, int> best_rotation;
  const auto priority = [&](const Property& property) {
    return RotationPriority(property.role, figure.rotation_modes[property.transform]);
  };
  for (const RecordPtr& channel : channels) {
    const Property& property = figure.properties.find(channel->path.property)->second;
    properties.push_back(&property);
    if (!model::IsRotation(property.role)) continue;
    int& best = best_rotation[property.transform];
    best = std::max(best, priority(property));
  }

  std::map<std::tuple<int, Form, solve::EulerOrder>, std::vector<LaneSource>> grouped;
  for (size_t i = 0; i < channels.size(); ++i) {
    const Property& property = *properties[i];
    const v1::Channel& settings = channels[i]->channel();
    if (model::IsRotation(property.role) &&
        priority(property) < best_rotation[property.transform]) {
      overruled.push_back(channels[i]);
      continue;
    }
    v1::RotationMode mode = settings.euler_order();
    if (property.role == Role::kEuler && mode == v1::ROTATION_MODE_UNSPECIFIED) {
      mode = figure.rotation_modes[property.transform];
    }
    for (int c = 0; c < settings.width(); ++c) {
      const auto [row, component, lane] =
          Locate(figure, property, channels[i]->path.index.value_or(0) + c);
      grouped[{row, FormOf(*channels[i]), EulerOrderOf(mode)}].push_back(
          {channels[i], c, component, lane});
    }
  }
  for (auto& [place, sources] : grouped) {
    const auto [row, form, order] = place;
    parts_.push_back({.form = form, .order = order, .first_row = row});
    sources_.push_back(std::move(sources));
  }
  FinishParts(figure);
  MeasureTime(channels);
}

void Clip::FinishParts(const Figure& figure) {
  model::Digester whole;
  const int transform_count = static_cast<int>(figure.rotation_modes.size());
  for (size_t i = 0; i < parts_.size(); ++i) {
    Part& part = parts_[i];
    model::Digester digester;
    digester.Add(part.form);
    std::array<int, kLanes> keyed_components{};
    for (const LaneSource& source : sources_[i]) {
      part.keyed[source.component].lane[source.lane] = 1;
      ++keyed_components[source.lane];
      const model::Record& channel = *source.channel;
      digester.Add(channel.keys().hash()).Add(channel.channel().extrapolation());
      digester.Add(channel.channel().width()).Add(source.curve);
      digester.Add(source.component).Add(source.lane);
    }
    whole.Add(part_digests_.emplace_back(digester.Finish()));

    const bool of_transforms = part.first_row < figure.blocks * kRowsInBlock;
    part.full = true;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int transform = part.first_row / kRowsInBlock * kLanes + lane;
      if (of_transforms && transform >= transform_count) break;
      const bool complete = keyed_components[lane] == ComponentsOf(part.form);
      part.full &= complete;
      if (keyed_components[lane] == 0) continue;
      part.any_keyed.lane[lane] = 1;
      if (!complete) part.partly_keyed |= 1 << lane;
      if (part.form == Form::kEuler &&
          EulerOrderOf(figure.rotation_modes[transform]) == part.order) {
        part.hinted.lane[lane] = 1;
      }
    }
  }
  digest_ = whole.Finish();
}

void Clip::MeasureTime(std::span<const RecordPtr> channels) {
  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  int64_t most_keys = 1;
  bool level = true;
  for (const RecordPtr& channel : channels) {
    first = std::min(first, channel->keys().first_frame());
    last = std::max(last, channel->keys().last_frame());
    most_keys = std::max(most_keys, channel->keys().key_count());
    level &= channel->channel().extrapolation() != v1::EXTRAPOLATION_LINEAR;
  }
  hold_start_ = level ? first - 1 : -HUGE_VAL;
  hold_end_ = level ? last + 1 : HUGE_VAL;
  const double spacing = (last - first + 1) / static_cast<double>(most_keys);
  const double wanted = std::max(kKeysInPage * spacing, spacing > 0.5 ? kFramesInDensePage : 1);
  page_length_ = std::exp2(std::ceil(std::log2(wanted)));
}

double Clip::PageStart(double frame) const {
  // A frame just short of a key counts as on it, and so belongs to the key's page.
  return std::floor((frame + curve::kOnKeyDistance) / page_length_) * page_length_;
}

absl::StatusOr<std::shared_ptr<const ClipPage>> Clip::LoadPage(const model::Snapshot& snapshot,
                                                               double start) const {
  const auto assemble = [&]() -> absl::StatusOr<ClipPage> {
    ClipPage page{.start = start};
    for (size_t i = 0; i < parts_.size(); ++i) {
      const auto compile = [&] {
        return CompilePartPage(snapshot, parts_[i].form, sources_[i], start, page_length_);
      };
      const model::Digest key = model::DigestOf("PartPage", part_digests_[i], start, page_length_);
      ASSIGN_OR_RETURN(auto part, snapshot.cache().ShareOrMake<PartPage>(key, compile));
      page.views.push_back({part->rows.data(),
                            part->intervals.empty() ? nullptr : part->intervals.data(),
                            part->cells.data(), part->exact, part->arc_terms});
      page.parts.push_back(std::move(part));
    }
    return page;
  };
  return snapshot.cache().GetOrMake<ClipPage>(
      model::DigestOf("ClipPage", digest_, start, page_length_), assemble);
}

size_t Clip::Bytes() const {
  size_t bytes = sizeof(*this) + (sizeof(Part) + 64) * parts_.size();
  for (const auto& sources : sources_) bytes += sizeof(LaneSource) * sources.size();
  return bytes;
}

}  // namespace pegbar::eval
