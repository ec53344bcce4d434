#include "server/tools/physics/environment.h"

#include <algorithm>
#include <string>

#include "server/tools/motion/settings.h"

namespace pegbar::tools {

absl::StatusOr<Environment> ReadEnvironment(const v1::Environment& given, const Body& body,
                                            Plan& plan) {
  constexpr double kMaxGravity = 1e6;
  constexpr double kMaxFloor = 1e12;
  const double gravity = given.has_gravity() ? given.gravity() : kStandardGravity;
  RETURN_IF_ERROR(CheckWithin(gravity, 0, kMaxGravity, "gravity, which acts downwards,"));
  Environment environment{.up = body.up};
  if (given.has_floor()) {
    RETURN_IF_ERROR(CheckWithin(given.floor(), -kMaxFloor, kMaxFloor, "the floor"));
    environment.floor = given.floor();
  }
  if (body.meters_per_unit > 0) {
    environment.meters_per_unit = body.meters_per_unit;
  } else if (body.skeleton && gravity > 0) {
    const std::string warning = model::Text(
        "the unit of ", model::Describe(*body.skeleton.block),
        " is unknown, so gravity takes it to be a metre; set the skeleton's unit if it is not");
    if (std::ranges::count(plan.warnings, warning) == 0) plan.warnings.push_back(warning);
  }
  environment.gravity = -gravity / environment.meters_per_unit * body.up;
  return environment;
}

}  // namespace pegbar::tools
