#ifndef PEGBAR_TESTS_E2E_CPP_PLAYBACK_TEST_BASE_H_
#define PEGBAR_TESTS_E2E_CPP_PLAYBACK_TEST_BASE_H_

#include <string>
#include <vector>

#include "tests/e2e/cpp/server_test_base.h"

namespace pegbar::client {

// Clips at 10 frames a second that move a ball along x: "a" holds 0, "b" 10 and "c" 100, and "ramp"
// goes from 0 to 20 between frames 5 and 25.
class PlaybackTestBase : public ServerTestBase {
 protected:
  void SetUp() override {
    ServerTestBase::SetUp();
    AddClip("a", {0}, {0});
    AddClip("b", {0}, {10});
    AddClip("c", {0}, {100});
    AddClip("ramp", {5, 25}, {0, 20});
  }

  int64_t Commit(const Edits& edits) const { return Must(client().Commit(edits)).revision(); }

  void AddClip(const std::string& name, const std::vector<double>& frames,
               const std::vector<float>& x, int rate = 10) const {
    Commit(Edits()
               .CreateAnimation(name, rate)
               .CreateSlot(name, "ball")
               .CreateLayer(name, "base")
               .SetKeys(ChannelAt(name, "", "location[0]"),
                        KeysAt(frames, x, v1::INTERPOLATION_LINEAR)));
  }

  // The first target's x at each time.
  std::vector<double> Xs(const std::vector<v1::Cue>& cues, const std::vector<double>& times,
                         const std::string& subject = {}, const v1::ReadOptions& read = {}) const {
    const Poses poses = Must(client().EvaluatePlayback(PoseOf(subject), cues, times, read));
    std::vector<double> x(poses.size());
    for (int i = 0; i < poses.size(); ++i) x[i] = poses.Position(i, 0).x();
    return x;
  }

  static v1::Cue Shaped(v1::Cue cue, v1::FadeShape shape) {
    cue.set_fade_shape(shape);
    return cue;
  }
};

inline auto AreNear(const std::vector<double>& expected, double tolerance = 1e-4) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

template <typename T>
void ExpectRefusal(const absl::StatusOr<T>& result, v1::ErrorReason reason,
                   const std::string& words) {
  EXPECT_EQ(Refusal(result), reason) << result.status();
  EXPECT_THAT(std::string(result.status().message()), testing::HasSubstr(words));
}

}  // namespace pegbar::client

#endif  // PEGBAR_TESTS_E2E_CPP_PLAYBACK_TEST_BASE_H_
