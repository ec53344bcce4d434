#ifndef PEGBAR_TESTS_SUPPORT_RANDOM_SETTINGS_H_
#define PEGBAR_TESTS_SUPPORT_RANDOM_SETTINGS_H_

#include "pegbar/v1/strip.pb.h"
#include "tests/support/dice.h"

// The settings of random skeletons and strips.

namespace pegbar::testing {

// Its joints are called "0", "1" and so on. If it is `rigid`, its offsets only turn and move, and
// its first joint's rest scale is uniform.
v1::Skeleton RandomSkeleton(Dice& dice, int joints, bool rigid);

// The same joints in the namespace "kin", many with offsets that differ by a turn, a move and a
// uniform scale, and with other rest locations.
v1::Skeleton RandomKin(Dice& dice, v1::Skeleton rigid);

// Frames, time mapping, hold, fades, influence and mode. A strip that goes on from `previous`
// often touches or overlaps it.
v1::Strip RandomStrip(Dice& dice, const v1::Strip* previous);

// For the strip's first joint or for `second_joint`.
void AddRandomPlacement(Dice& dice, const std::string& second_joint, v1::Strip& strip);

v1::MixMode RandomMixMode(Dice& dice);
float RandomInfluence(Dice& dice);

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_RANDOM_SETTINGS_H_
