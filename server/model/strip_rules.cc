#include "server/model/strip_rules.h"

#include <algorithm>

#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

absl::Status CheckTiming(const v1::Strip& strip) {
  RETURN_IF_ERROR(CheckFrame(strip.start(), "the strip's start"));
  RETURN_IF_ERROR(CheckFrame(strip.end(), "the strip's end"));
  RETURN_IF_ERROR(CheckFrame(strip.offset(), "the strip's offset"));
  if (strip.has_start() && strip.has_end() && strip.end() < strip.start()) {
    return InvalidValue("the strip ends at ", strip.end(), ", before its start at ", strip.start());
  }
  if (const bool fits = strip.speed() >= 1 / kMaxSpeed && strip.speed() <= kMaxSpeed; !fits) {
    return InvalidValue("the strip's speed is ", strip.speed(),
                        "; it must be from 1e-6 to 1e6. To play backwards, set reverse");
  }
  if (const bool fits = strip.repeat() > 0 && strip.repeat() <= kMaxFrame; !fits) {
    return InvalidValue("the strip's repeat is ", strip.repeat(),
                        "; it must be above 0 and at most 1e9. To repeat without end, set loop");
  }
  RETURN_IF_ERROR(WithContext(CheckRange(strip.source_range()), "the source range"));
  const v1::Placement& placement = strip.placement();
  if (!strip.has_source_range() && (strip.repeat() != 1 || strip.loop() || strip.reverse() ||
                                    placement.travel() || placement.from_origin())) {
    return InvalidValue(
        "repeat, loop, reverse, travel and from_origin need a source range; "
        "give one, or ask to fit the strip to its source");
  }
  return CheckEnum(strip.hold(), v1::Hold_MAX, "the hold");
}

absl::Status CheckFade(const v1::Fade& fade) {
  RETURN_IF_ERROR(CheckFrame(fade.length(), "a fade's length"));
  if (fade.length() < 0) return InvalidValue("a fade's length, ", fade.length(), ", is negative");
  return CheckEnum(fade.shape(), v1::FadeShape_MAX, "a fade's shape");
}

absl::Status CheckPlacement(const v1::Placement& placement) {
  if (placement.own_transform() && !placement.joint().empty())
    return InvalidValue("a placement moves a joint or the slot's own transform, not both");
  if (!placement.joint().empty()) RETURN_IF_ERROR(CheckName(placement.joint(), "the placed joint"));
  RETURN_IF_ERROR(CheckArray(placement.location(), 3, "the placement's location"));
  RETURN_IF_ERROR(CheckArray(placement.rotation(), 4, "the placement's rotation"));
  if (std::ranges::count(placement.rotation(), 0.0F) == 4) {
    return InvalidValue("the placement's rotation is all zeros; no rotation is (1, 0, 0, 0)");
  }
  if (!std::isfinite(placement.heading())) return CheckFrame(placement.heading(), "the heading");
  return CheckEnum(placement.up_axis(), v1::UpAxis_MAX, "the up axis");
}

}  // namespace

absl::Status CheckStrip(const v1::Strip& strip) {
  if (!strip.name().empty()) RETURN_IF_ERROR(CheckName(strip.name(), "the strip's name"));
  if (strip.layer().empty() &&
      (strip.name().empty() || !(strip.has_keyframe() || strip.has_meta()))) {
    return InvalidValue(
        "the strip needs a layer; only a keyframe or Meta strip with a name, "
        "which is a key group, may be in none");
  }
  RETURN_IF_ERROR(CheckTiming(strip));
  RETURN_IF_ERROR(CheckWeight(strip.influence(), "the strip's influence"));
  RETURN_IF_ERROR(CheckEnum(strip.mix_mode(), v1::MixMode_MAX, "the mix mode"));
  RETURN_IF_ERROR(CheckFade(strip.fade_in()));
  RETURN_IF_ERROR(CheckFade(strip.fade_out()));
  RETURN_IF_ERROR(CheckFrame(strip.animation().reference_pose().frame(), "the reference frame"));
  if (const std::string& space = strip.animation().joint_namespace(); !space.empty()) {
    RETURN_IF_ERROR(CheckName(space, "the namespace"));
  }
  return CheckPlacement(strip.placement());
}

}  // namespace pegbar::model
