#ifndef PEGBAR_TESTS_SUPPORT_RANDOM_KEYS_H_
#define PEGBAR_TESTS_SUPPORT_RANDOM_KEYS_H_

#include <string>

#include "server/edit/apply.h"
#include "tests/support/dice.h"

namespace pegbar::testing {

// Keys lie from about this frame to its negative, so over several pages.
inline constexpr double kRandomKeyReach = 70;

// Adds the edits that key one place, in a style chosen at random.
class RandomKeys {
 public:
  // The place's path is ignored.
  RandomKeys(Dice& dice, edit::Edits& edits, v1::ChannelAddress place);

  // `owner` is the path before its properties. Its rotation is written in only one way: that of
  // `favourite`, if it is specified, more often than not. A `whole` one has all of its location
  // and rotation.
  void Transform(const std::string& owner, v1::RotationMode favourite, bool whole);
  // As a vector, or `apart` as F-curves of some of its components.
  void Property(const std::string& path, int width, double middle, double spread, bool apart);
  void Channel(const std::string& path, v1::ChannelKind kind, int width, double middle,
               double spread);
  // From `names`, or without any from whole numbers.
  void Discrete(const std::string& path, v1::ChannelKind kind,
                const std::vector<std::string>& names = {});

 private:
  enum class Style : uint8_t { kSamples, kSparse, kBetweenFrames, kAnything };
  enum class Way : uint8_t { kRotation, kQuaternion, kAxisAngle, kEuler, kAny };

  v1::SetKeys& AddKeys(const std::string& path, v1::ChannelKind kind);
  void Update(const std::string& path, const char* field, const std::string& value);
  void Rotation(const std::string& owner, Way way);
  void FillSamples(v1::Keys& keys, int width, double middle, double spread);
  void FillKeys(v1::Keys& keys, bool curved, int width, double middle, double spread);
  double FirstFrame();

  Dice& dice_;
  edit::Edits& edits_;
  v1::ChannelAddress place_;
  Style style_;
  Way way_;
  bool complete_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_RANDOM_KEYS_H_
