#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_MIXING_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_MIXING_H_

#include <span>
#include <vector>

#include "pegbar/v1/layer.pb.h"
#include "tests/server/eval/plain/value.h"

// The formulas by which values join.

namespace pegbar::plain {

struct Mixing {
  v1::MixMode mode = v1::MIX_MODE_REPLACE;
  bool per_component = false;
};

// One for each of a Value's numbers.
using Weights = std::vector<double>;

struct Weighted {
  Value value;
  Weights weights;
};

// By the shortest arc, and on the side of `from`.
Eigen::Quaterniond Slerp(const Eigen::Quaterniond& from, Eigen::Quaterniond to, double share);

Value Mix(const Property& property, Mixing mixing, Value beneath, const Given& given,
          const Weights& weights);

// What a group starts from: that with which its mode leaves `beneath` as it is.
Value Start(const Property& property, Mixing mixing, Value beneath);

// What gives `value` when it is combined onto `reference`.
Value DivideOut(const Property& property, bool per_component, Value value, const Value& reference);

// Joins a layer's strips, earliest first, each mixed onto `beneath` and weighted by its fade.
Value CrossFade(const Property& property, bool per_component, const Value& beneath,
                std::span<const Weighted> strips);

// Joins a layer's children, lowest first.
Value Average(const Property& property, bool per_component, const Value& start,
              std::span<const Weighted> children, bool by_count);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_MIXING_H_
