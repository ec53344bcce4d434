#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_VALUE_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_VALUE_H_

#include <Eigen/Geometry>
#include <bitset>
#include <random>
#include <string>
#include <vector>

#include "pegbar/v1/data_block.pb.h"
#include "server/model/path.h"
#include "server/solve/euler_order.h"

namespace pegbar::plain {

struct Value {
  // Of a rotation: those of the property that poses it.
  std::vector<double> numbers;
  // Of a rotation: what it comes to, and its Euler angles mixed one by one.
  Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
  Eigen::Vector3d angles = Eigen::Vector3d::Zero();
  // Of an enum, cel or ID chooser.
  std::string name;
};

enum class Kind : uint8_t {
  kNumbers,
  kRotation,
  kIdleRotation,  // Keyed per component, and not the property that poses its transform.
  kDiscrete,
};

// What is being worked out: a property, or a transform's one rotation.
struct Property {
  model::Path path;
  Kind kind = Kind::kNumbers;
  // Of the channels that have no order of their own, and of a Value's angles.
  solve::EulerOrder channel_order = solve::EulerOrder::kXyz;
  solve::EulerOrder order = solve::EulerOrder::kXyz;
  Value rest;
};

// Which of a Value's numbers and angles something has channels for.
struct Components {
  std::bitset<64> numbers;
  std::bitset<3> angles;

  bool any() const { return numbers.any(); }
};

// What a strip or a group has to mix.
struct Given {
  Value value;
  Components has;
};

// The same for all the ways of writing a transform's rotation, and otherwise the property's path.
std::string NameOf(const model::Path& path);

// XYZ if the mode is not one of Euler angles.
solve::EulerOrder OrderOf(v1::RotationMode mode);

// The rotation that a property's numbers stand for, and the way back.
Eigen::Quaterniond ToTurn(model::Role role, solve::EulerOrder order,
                          const std::vector<double>& numbers);
std::vector<double> ToNumbers(model::Role role, solve::EulerOrder order, const Value& value);

// A value after its `turn` was changed, or after its `numbers` were.
Value Turned(const Property& property, Value value);
Value Written(const Property& property, Value value);

// Disturbs numbers by as much as float32 arithmetic does, to show which results hang on it.
// With the seed 0 it leaves them alone.
class Rounding {
 public:
  explicit Rounding(unsigned seed) : random_(seed), is_on_(seed != 0) {}

  double Number(double number);
  // Round weights are exact in float32 too, so the rules decide their ties.
  double Weight(double weight);
  Value Whole(const Property& property, Value value);

 private:
  std::minstd_rand random_;
  bool is_on_;
};

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_VALUE_H_
