#ifndef PEGBAR_SERVER_EVAL_KERNELS_LANES_H_
#define PEGBAR_SERVER_EVAL_KERNELS_LANES_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "server/curve/evaluate.h"
#include "server/curve/key.h"
#include "server/curve/modifiers.h"
#include "server/solve/euler_order.h"

// The playable form of animation: plain data, laid out for vector instructions.

namespace pegbar::eval {

inline constexpr int kLanes = 8;

// One component of eight transforms, or eight other numbers.
struct alignas(32) Row {
  float lane[kLanes];
};

// A pose is an array of rows: a block of these for every eight transforms, then other properties.
// See PoseShape.
inline constexpr int kLocationRow = 0;
inline constexpr int kRotationRow = 3;  // A unit quaternion: w, x, y, z.
inline constexpr int kScaleRow = 7;
// Euler angles mixed one by one, which say on which turn and branch the rotation's angles lie.
inline constexpr int kEulerHintRow = 10;
inline constexpr int kRowsInBlock = 13;
inline constexpr int kRowsToHints = kEulerHintRow - kRotationRow;

inline constexpr int kMatrixSize = 12;  // 3×4, row by row.

// The first row of each kind after the blocks. The first two kinds come three rows at a time.
struct PoseShape {
  int blocks = 0;
  int discrete = 0;  // After the other numbers.
  int separate =
      0;  // Rotation properties that are mixed per component, and the rows of their ties.
  int rows = 0;
};

// What a part's curves mean.
enum class Form : uint8_t {
  kSum,    // Positions and other numbers.
  kScale,  // Combines by multiplying.
  kDiscrete,
  kArc,  // Rotation channels.
  kQuaternion,
  kEuler,
  kAxisAngle,
};

inline bool IsRotation(Form form) { return form >= Form::kArc; }

inline int ComponentsOf(Form form) {
  return form == Form::kArc || form == Form::kQuaternion || form == Form::kAxisAngle ? 4 : 3;
}

// Up to eight channels of one form, which are sampled and mixed together.
struct Part {
  Form form = Form::kSum;
  solve::EulerOrder order = solve::EulerOrder::kXyz;
  // It is a rotation whose rows are separate numbers, and not those of the block.
  bool separate = false;
  // It keys all the components of all the lanes that are in use, and no mask weakens them.
  bool full = false;
  // No mask weakens the lanes that it keys.
  bool unmasked = false;
  // Bits of the lanes of which it keys some components but not all.
  uint8_t partly_keyed = 0;
  // For each component, bits of the lanes that it keys.
  std::array<uint8_t, 4> keyed{};
  int first_row = 0;
  // The mask's for each component, and 0 where nothing is keyed. Rotations use the first alone.
  std::array<Row, 3> weights{};
  // Likewise for Euler hints, which take only angles that are in their own order.
  std::array<Row, 3> hint_weights{};
};

// A stretch of time in which no lane of a part has a key, with u running from 0 to 1 across it.
//
// Its rows are, for each component, the coefficients of a cubic from the constant up. If it is
// warped, the cubics are in a parameter s, and three more rows for each component give u(s).
// For arcs they are the quaternion at u = 0, its derivative, and the square of the angle swept.
struct Interval {
  double start;
  float inverse_length;
  uint32_t first_row;
  // For each component, bits of the lanes with a key at `start`.
  std::array<uint8_t, 4> on_key;
  bool warped;
};

// A curve that polynomials cannot express, evaluated from its keys.
struct ExactCurve {
  int component;
  int lane;
  curve::Extrapolation extrapolation;
  bool round_to_integer;
  std::vector<curve::Modifier> modifiers;
  curve::KeyWindow window;            // The keys around the page, or with modifiers all of them.
  std::shared_ptr<const void> owner;  // Of the keys.
};

inline constexpr int kCellsInPage = 256;
inline constexpr int kMaxArcTerms = 8;

// A part's motion over one page of time.
struct PartPage {
  // Without intervals the page is dense: it has the components' values on each whole frame, its
  // end included, and they move straight, or along arcs, in between.
  std::vector<Row> rows;
  // Ends with one that starts at infinity.
  std::vector<Interval> intervals;
  // The interval in which each equal slice of the page starts.
  std::vector<uint32_t> cells;
  std::vector<ExactCurve> exact;
  // How much of the series for slerp a dense page of arcs needs.
  int arc_terms = 0;
};

// What the frame loop needs of a PartPage, side by side with its neighbours'.
struct PartView {
  const Row* rows;
  const Interval* intervals;  // Null if dense.
  const uint32_t* cells;
  std::span<const ExactCurve> exact;
  int arc_terms;
  int stride;  // Of a dense one: from the rows of one frame to those of the next.
};

// The numbers are the API's.
enum class MixMode : uint8_t { kReplace = 1, kCombine, kAdd, kSubtract, kMultiply };

// Mixes a clip, at one frame, onto a pose.
struct MixJob {
  std::span<const Part> parts;
  const PartView* views;  // One for each part.
  double page_start;
  double page_length;
  double inverse_length;
  int arc_terms;  // The most of any view.
  double frame;
  MixMode mode;
  float weight;
  float fade;  // How far to go from the pose to the result.
  bool keep_euler_hints;
};

// Mixes some parts of one pose onto another. Rotations that are not separate have the form kArc.
struct PoseMixJob {
  std::span<const Part> parts;
  const Row* values;
  MixMode mode;
  float weight;
  float fade = 1;
  bool keep_euler_hints = true;
};

// Moves all of a pose a share of the way to another. What is equal in both stays exactly, and
// quaternions stay on their side.
struct BlendJob {
  PoseShape shape;
  const Row* values;
  float share;
  bool takes_discrete;
  bool keep_euler_hints;
};

// Some lanes of a block whose rotations are posed by separate numbers. Either side may be written:
// the numbers are out of date where the rotation is not the one that they were last settled at.
struct Tie {
  Form form;
  solve::EulerOrder order;
  int rotation_row;
  int separate_row;
  int settled_row;
  Row lanes{};  // 1 or 0.
};

// For each lane of a block, a uniform scale, a rotation and a move, which go in front of T · R · S.
struct Conversion {
  int first_row;
  Row scale;
  std::array<Row, 4> rotation;
  std::array<Row, 3> move;
};

// Three poses: where an average starts and ends, and two that start as zeros.
struct Average {
  Row* start;
  Row* sums;
  Row* weights;
};

// How a target's world matrix comes about. The first link is that of the first transform, and so
// on. Parents come first.
struct Link {
  int32_t target;
  int32_t parent;  // A target, or -1.
};

// Turns a pose into world matrices.
struct WorldJob {
  const Row* pose;
  const Row* offsets;  // kMatrixSize rows for each block, or null.
  std::span<const Link> links;
  int root_transform;   // What the targets without a parent hang from, or -1.
  const float* parent;  // What that hangs from in turn, or null.
  float* root;          // Gets the world matrix of the two together.
  float* matrices;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_KERNELS_LANES_H_
