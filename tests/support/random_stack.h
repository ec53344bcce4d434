#ifndef PEGBAR_TESTS_SUPPORT_RANDOM_STACK_H_
#define PEGBAR_TESTS_SUPPORT_RANDOM_STACK_H_

#include <array>
#include <ostream>

#include "pegbar/v1/pose.pb.h"
#include "server/edit/apply.h"

namespace pegbar::testing {

// What a random stack may have besides nested and masked layers of every mode, with curves.
struct Features {
  const char* name = "";
  bool strips = false;     // Finite, retimed, held and faded, with their own channels.
  bool instances = false;  // Reference, Animation and Meta strips, key groups, slots and mappings.
  bool discrete = false;   // And keyed choices.
  bool per_component = false;
  bool placement = false;
  bool conversion = false;  // Between skeletons.
};

inline void PrintTo(const Features& features, std::ostream* out) { *out << features.name; }

inline constexpr Features kEverything{"Everything", true, true, true, true, true, true};

// All together, and each with no more than it needs, so that a failure points to its cause.
inline constexpr std::array kFeatureSets = {
    Features{.name = "Layers"},
    Features{.name = "Strips", .strips = true, .discrete = true},
    Features{.name = "Instances", .strips = true, .instances = true, .discrete = true},
    Features{.name = "PerComponent", .strips = true, .per_component = true},
    Features{.name = "Placement", .strips = true, .instances = true, .placement = true},
    Features{.name = "Conversion", .strips = true, .instances = true, .conversion = true},
    kEverything};

struct RandomStack {
  // They make the Animation "shot", with the slot "a" and perhaps "b", and all that it plays.
  edit::Edits edits;
  // For a slot of it, or for an Object that plays one.
  v1::PoseQuery query;
};
RandomStack MakeRandomStack(unsigned seed, const Features& features);

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_RANDOM_STACK_H_
