#include "server/tools/time/time_warp.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "server/edit/channel_editor.h"
#include "server/model/timing.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

using curve::HandleType;
using curve::Key;
using Eigen::Vector2d;
using Knot = TimeWarp::Knot;

// Where between `low` and `high` a rising function has that value.
template <typename Function>
double Inverse(const Function& function, double value, double low, double high) {
  constexpr int kHalvings = 52;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    (function(middle) < value ? low : high) = middle;
  }
  return (low + high) / 2;
}

// By how much time is stretched at an old frame.
double StretchAt(const std::vector<Knot>& knots, double frame) {
  const auto to = std::ranges::upper_bound(knots, frame, {}, &Knot::old_frame);
  if (to == knots.begin() || to == knots.end()) return 1;
  return (to->new_frame - to[-1].new_frame) / (to->old_frame - to[-1].old_frame);
}

curve::Handle HandleOf(const Vector2d& reach) {
  return {static_cast<float>(reach.x()), static_cast<float>(reach.y())};
}

// De Casteljau's construction, which leaves the curve as it is.
void SplitBezier(Key& before, Key& middle, Key& after) {
  const Vector2d start(0, before.value);
  const Vector2d end(after.frame - before.frame, after.value);
  const Vector2d out = start + Vector2d(before.right.frames, before.right.value);
  const Vector2d in = end + Vector2d(after.left.frames, after.left.value);
  const auto on = [](const Vector2d& a, const Vector2d& b, const Vector2d& c,
                     double u) -> Vector2d {
    return (1 - u) * ((1 - u) * a + 2 * u * b) + u * u * c;
  };
  const auto point = [&](double u) -> Vector2d {
    return (1 - u) * on(start, out, in, u) + u * on(out, in, end, u);
  };
  const double u =
      Inverse([&](double at) { return point(at).x(); }, middle.frame - before.frame, 0, 1);
  middle.value = static_cast<float>(point(u).y());
  middle.left = HandleOf(on(start, out, in, u) - point(u));
  middle.right = HandleOf(on(out, in, end, u) - point(u));
  middle.left_type = middle.right_type = HandleType::kFree;
  before.right = HandleOf(u * (out - start));
  after.left = HandleOf((1 - u) * (in - end));
}

// Gives the key at `at` its place on the segment between its neighbours.
void Settle(size_t at, bool slerps, model::KeyRun& keys) {
  const double share =
      (keys.frame(at) - keys.frame(at - 1)) / (keys.frame(at + 1) - keys.frame(at - 1));
  if (slerps) {
    const auto rotation = [&](size_t key) {
      return solve::Normalized({keys.curve(0)[key].value, keys.curve(1)[key].value,
                                keys.curve(2)[key].value, keys.curve(3)[key].value});
    };
    const Eigen::Quaterniond q = rotation(at - 1).slerp(share, rotation(at + 1));
    const Eigen::Vector4d numbers(q.w(), q.x(), q.y(), q.z());
    for (int c = 0; c < 4; ++c) keys.curve(c)[at].value = static_cast<float>(numbers[c]);
    return;
  }
  for (int c = 0; c < keys.width(); ++c) {
    const std::span<Key> curve = keys.curve(c);
    if (curve[at].interpolation == curve::Interpolation::kBezier) {
      SplitBezier(curve[at - 1], curve[at], curve[at + 1]);
    } else {
      curve[at].value =
          std::lerp(curve[at - 1].value, curve[at + 1].value, static_cast<float>(share));
    }
  }
}

// Says whether the frame lies between the first key and the last.
bool SplitAt(double frame, bool slerps, model::KeyRun& keys) {
  constexpr double kNear = edit::kSameKeyDistance;
  if (frame <= keys.frame(0) + kNear || frame >= keys.frame(keys.size() - 1) - kNear) return false;
  const std::span<const Key> first = keys.curve(0);
  const auto at = static_cast<size_t>(
      std::ranges::lower_bound(first, frame - kNear, {}, &Key::frame) - first.begin());
  Key key = first[at - 1];
  if (first[at].frame <= frame + kNear || key.interpolation == curve::Interpolation::kConstant)
    return true;
  key.frame = frame;
  key.type = curve::KeyType::kBreakdown;
  model::KeyRun more(keys.width());
  more.Append(keys, 0, at);
  more.Append(key);
  more.Append(keys, at, keys.size());
  Settle(at, slerps, more);
  keys = std::move(more);
  return true;
}

}  // namespace

double TimeWarp::OldFrame(double new_frame) const {
  const auto to = std::ranges::upper_bound(knots, new_frame, {}, &Knot::new_frame);
  const Knot& from = to == knots.begin() ? *to : to[-1];
  if (to == knots.begin() || to == knots.end())
    return model::Snap(from.old_frame + new_frame - from.new_frame);
  const double length = to->new_frame - from.new_frame;
  const double x = (new_frame - from.new_frame) / length;
  if (!smooth) return model::Snap(std::lerp(from.old_frame, to->old_frame, x));
  return model::Snap(std::lerp(from.old_frame, to->old_frame, x * x * (3 - 2 * x)) +
                     length * x * (1 - x) * ((1 - x) * from.speed - x * to->speed));
}

double TimeWarp::NewFrame(double old_frame) const {
  const auto to = std::ranges::upper_bound(knots, old_frame, {}, &Knot::old_frame);
  const Knot& from = to == knots.begin() ? *to : to[-1];
  if (!smooth || to == knots.begin() || to == knots.end() || old_frame == from.old_frame)
    return model::Snap(from.new_frame + (old_frame - from.old_frame) * StretchAt(knots, old_frame));
  const double found = Inverse([&](double frame) { return OldFrame(frame); }, old_frame,
                               from.new_frame, to->new_frame);
  return std::round(found * 1e6) / 1e6;
}

bool TimeWarp::MovesEnds() const {
  return knots.front().old_frame != knots.front().new_frame ||
         knots.back().old_frame != knots.back().new_frame;
}

void TimeWarp::MoveKeys(bool slerps, model::KeyRun& keys) const {
  constexpr double kBeside = 1e-3;
  bool uneven = false;
  for (const Knot& knot : knots) uneven |= SplitAt(knot.old_frame, slerps, keys);
  for (int c = 0; c < keys.width(); ++c) {
    for (Key& key : keys.curve(c)) {
      const auto after = static_cast<float>(StretchAt(knots, key.frame + kBeside));
      key.left.frames *= static_cast<float>(StretchAt(knots, key.frame - kBeside));
      key.right.frames *= after;
      if (key.interpolation == curve::Interpolation::kElastic) key.period *= after;
      key.frame = NewFrame(key.frame);
      if (!uneven) continue;
      // They would otherwise be placed anew, for the new spacing.
      key.left_type = std::min(key.left_type, HandleType::kFree);
      key.right_type = std::min(key.right_type, HandleType::kFree);
    }
  }
}

}  // namespace pegbar::tools
