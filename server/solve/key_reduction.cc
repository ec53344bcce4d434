#include "server/solve/key_reduction.h"

#include <algorithm>
#include <array>
#include <cmath>

// The curves start with all their keys, and take turns at losing some. Each gets the corridor that
// the errors of the others leave it, so errors that cancel cost nothing and no room goes unused.

namespace pegbar::solve {
namespace {

using Eigen::ArrayXd;
using Eigen::Matrix3f;
using Eigen::Vector3f;
using Effect = CurveToFit::Effect;

// How much of the tolerance one curve may use in each round, so that the first cannot take it all.
// The first round loses next to nothing, and so finds real corners.
constexpr std::array kShares = {0.01F, 0.15F, 0.3F, 0.5F, 0.8F, 1.5F};

// What floats and the evaluator's arithmetic leave of a value.
constexpr double kRounding = 3e-7;

// Samples are worked on in blocks, which the compiler turns into vector code.
constexpr int kLanes = 8;
using Lanes = Eigen::Array<float, kLanes, 1>;
using Vectors = std::array<Lanes, 3>;

Lanes Dot(const Vectors& a, const Vectors& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// How each point beneath a joint moves with a curve: `shift` and `rows` times its place from it.
struct Field {
  std::array<Vectors, 3> rows;
  Vectors shift;
};

// The error of each point on each sample, in tolerances.
class WorldErrors {
 public:
  explicit WorldErrors(const Reduction& reduction)
      : reduction_(reduction),
        skin_(reduction.hierarchy, reduction.skin_distance),
        samples_(static_cast<int>(reduction.times.size())),
        blocks_((samples_ + kLanes - 1) / kLanes),
        places_(static_cast<size_t>(blocks_) * skin_.size(), kZeros),
        errors_(places_),
        spaces_(static_cast<size_t>(samples_) * reduction.hierarchy.size()),
        fields_(blocks_, Field{{kZeros, kZeros, kZeros}, kZeros}) {
    const Hierarchy& hierarchy = reduction.hierarchy;
    for (int i = 0; i < samples_; ++i) {
      const std::vector<Eigen::Affine3d> world = hierarchy.World(reduction.poses[i]);
      const Eigen::Matrix3Xd points = skin_.Place(world, world);
      for (int point = 0; point < skin_.size(); ++point) {
        for (int c = 0; c < 3; ++c) {
          places_[At(point, i / kLanes)][c][i % kLanes] =
              static_cast<float>(points(c, point) / reduction.tolerance);
        }
      }
      for (int joint = 0; joint < hierarchy.size(); ++joint) {
        Eigen::Matrix3d space = hierarchy.offsets[joint].linear();
        if (const int parent = hierarchy.parents[joint]; parent >= 0)
          space = world[parent].linear() * space;
        spaces_[static_cast<size_t>(joint) * samples_ + i] = space.cast<float>();
      }
    }
  }

  // The next two functions are then about this curve.
  void Choose(const CurveToFit& curve) {
    points_.clear();
    if (curve.effect == Effect::kNone) return;
    for (const int joint : reduction_.hierarchy.Subtree(curve.joint)) {
      for (int point = skin_.FirstOf(joint); point < skin_.FirstOf(joint + 1); ++point)
        points_.push_back(point);
    }
    for (int i = 0; i < samples_; ++i) SetField(curve, i);
  }

  // Narrows the bounds on its error, which is now `error`.
  void Narrow(const ArrayXd& error, float share, ArrayXd& lower, ArrayXd& upper) const {
    constexpr float kTiny = 1e-20F;
    for (int block = 0; block < blocks_ && !points_.empty(); ++block) {
      Lanes down = Lanes::Constant(-1 / kTiny);
      Lanes up = -down;
      Lanes lever = Lanes::Zero();
      for (const int point : points_) {
        const Vectors way = WayOf(point, block);
        const Vectors& off = errors_[At(point, block)];
        const Lanes squared = Dot(way, way) + kTiny;
        const Lanes along = Dot(way, off);
        const Lanes root = (along.square() + squared * (1 - Dot(off, off)).max(0)).sqrt();
        const Lanes inverse = squared.inverse();
        down = down.max((-along - root) * inverse);
        up = up.min((root - along) * inverse);
        lever = lever.max(squared);
      }
      const Lanes own = share * lever.rsqrt();
      for (int i = block * kLanes, lane = 0; lane < kLanes && i < samples_; ++i, ++lane) {
        lower[i] = std::max({lower[i], error[i] + down[lane], -double{own[lane]}});
        upper[i] = std::min({upper[i], error[i] + up[lane], double{own[lane]}});
      }
    }
  }

  // Its error has changed by so much.
  void Add(const ArrayXd& change) {
    for (int block = 0; block < blocks_; ++block) {
      Lanes amounts = Lanes::Zero();
      for (int i = block * kLanes, lane = 0; lane < kLanes && i < samples_; ++i, ++lane)
        amounts[lane] = static_cast<float>(change[i]);
      if ((amounts == 0).all()) continue;
      for (const int point : points_) {
        const Vectors way = WayOf(point, block);
        for (int c = 0; c < 3; ++c) errors_[At(point, block)][c] += amounts * way[c];
      }
    }
  }

 private:
  static inline const Vectors kZeros = {Lanes::Zero(), Lanes::Zero(), Lanes::Zero()};

  size_t At(int point, int block) const {
    return static_cast<size_t>(block) * skin_.size() + point;
  }

  void SetField(const CurveToFit& curve, int i) {
    const Matrix3f& space = spaces_[static_cast<size_t>(curve.joint) * samples_ + i];
    Matrix3f rows = Matrix3f::Zero();
    Vector3f shift = Vector3f::Zero();
    if (curve.effect == Effect::kMoves) {
      shift = space.col(curve.axis) / static_cast<float>(reduction_.tolerance);
    } else {
      Matrix3f axes = space * reduction_.poses[i][curve.joint].rotation.cast<float>().matrix();
      Matrix3f inverse = axes.inverse();
      if (!inverse.allFinite()) {
        axes = AxesOf(Eigen::Affine3d(axes.cast<double>())).cast<float>();
        inverse = axes.transpose();
      }
      if (curve.effect == Effect::kTurns) {
        for (int c = 0; c < 3; ++c) rows.col(c) = axes * curve.turn.col(i).cross(inverse.col(c));
      } else {
        const double scale =
            std::copysign(std::max(std::abs(curve.values[i]), 1e-6), curve.values[i]);
        rows = axes.col(curve.axis) * inverse.row(curve.axis) / static_cast<float>(scale);
      }
    }
    Field& field = fields_[i / kLanes];
    const auto influence = static_cast<float>(curve.influence);
    for (int r = 0; r < 3; ++r) {
      field.shift[r][i % kLanes] = influence * shift[r];
      for (int c = 0; c < 3; ++c) field.rows[r][c][i % kLanes] = influence * rows(r, c);
    }
  }

  Vectors WayOf(int point, int block) const {
    const Vectors& place = places_[At(point, block)];
    const Vectors& joint = places_[At(points_.front(), block)];
    const Vectors arm = {place[0] - joint[0], place[1] - joint[1], place[2] - joint[2]};
    const Field& field = fields_[block];
    return {Dot(field.rows[0], arm) + field.shift[0], Dot(field.rows[1], arm) + field.shift[1],
            Dot(field.rows[2], arm) + field.shift[2]};
  }

  const Reduction& reduction_;
  const SkinPoints skin_;
  const int samples_;
  const int blocks_;
  std::vector<Vectors> places_;
  std::vector<Vectors> errors_;
  std::vector<Matrix3f> spaces_;  // What each joint's transform acts in.
  std::vector<Field> fields_;
  std::vector<int> points_;  // Those that the chosen curve moves.
};

// One curve's turn in one round.
void TakeTurn(const Reduction& reduction, const CurveToFit& curve, float share, WorldErrors& world,
              std::optional<FittedCurve>& fit) {
  ArrayXd now = curve.values;
  if (fit) fit->Evaluate(now);
  const ArrayXd error = now - curve.values;
  ArrayXd upper = ArrayXd::Constant(now.size(), curve.most_error * std::min(share, 1.0F));
  ArrayXd lower = -upper;
  world.Choose(curve);
  world.Narrow(error, share, lower, upper);
  lower = lower.min(error);
  upper = upper.max(error);
  const double rounding = kRounding * std::max(curve.values.abs().maxCoeff(), 1e-6);
  Corridor corridor{curve.values, ((upper - lower) / 2).max(rounding)};
  if (fit) {
    corridor.middle += (upper + lower) / 2;
  } else {
    const std::span stops(std::ranges::lower_bound(reduction.stops, curve.first),
                          std::ranges::upper_bound(reduction.stops, curve.last));
    fit.emplace(reduction.times, stops, curve.likely, corridor);
  }
  fit->Thin(corridor);
  if (share == kShares.back()) fit->Unbreak(corridor);
  ArrayXd after = curve.values;
  fit->Evaluate(after);
  world.Add(after - now);
}

}  // namespace

SkinPoints::SkinPoints(const Hierarchy& hierarchy, double distance)
    : hierarchy_(hierarchy), distance_(distance), starts_{0} {
  for (const auto& tip : hierarchy.tips)
    starts_.push_back(starts_.back() + 1 + (distance > 0 ? 3 : 0) + (tip ? 1 : 0));
}

Eigen::Matrix3Xd SkinPoints::Place(std::span<const Eigen::Affine3d> world,
                                   std::span<const Eigen::Affine3d> original) const {
  Eigen::Matrix3Xd points(3, size());
  for (int joint = 0, point = 0; joint < hierarchy_.size(); ++joint) {
    const Eigen::Affine3d& matrix = world[joint];
    points.col(point++) = matrix.translation();
    // By the longest axis, so that a flattened one does not magnify its own error.
    const double scale = original[joint].linear().colwise().norm().maxCoeff();
    for (int c = 0; c < 3 && distance_ > 0; ++c) {
      points.col(point++) =
          matrix.translation() + matrix.linear().col(c) * (scale > 0 ? distance_ / scale : 0);
    }
    if (const auto& tip = hierarchy_.tips[joint]) points.col(point++) = matrix * *tip;
  }
  return points;
}

std::optional<std::vector<std::vector<FitKey>>> Reduce(const Reduction& reduction,
                                                       std::span<const CurveToFit> curves) {
  WorldErrors world(reduction);
  std::vector<std::optional<FittedCurve>> fits(curves.size());
  std::vector<std::vector<FitKey>> keys(curves.size());
  for (size_t c = 0; c < curves.size(); ++c) {
    const CurveToFit& curve = curves[c];
    const double value = curve.values[curve.first];
    if ((curve.values.segment(curve.first, curve.last - curve.first + 1) == value).all())
      keys[c] = {{.sample = curve.first, .value = value}, {.sample = curve.last, .value = value}};
  }
  double turns = 0;
  for (const float share : kShares) {
    for (size_t c = 0; c < curves.size(); ++c) {
      if (!reduction.go_on(turns++ / static_cast<double>(kShares.size() * curves.size())))
        return std::nullopt;
      if (keys[c].empty() && (!fits[c] || fits[c]->size() > 2))
        TakeTurn(reduction, curves[c], share, world, fits[c]);
    }
  }
  for (size_t c = 0; c < curves.size(); ++c) {
    if (fits[c]) keys[c] = fits[c]->Keys();
  }
  return keys;
}

}  // namespace pegbar::solve
