#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_EVALUATOR_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_EVALUATOR_H_

#include <Eigen/Geometry>
#include <map>
#include <string>
#include <vector>

#include "server/model/key_tree.h"
#include "server/model/skeleton.h"
#include "server/solve/euler_order.h"

namespace pegbar::testing {

struct PlainTransform {
  Eigen::Vector3d location = Eigen::Vector3d::Zero();
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
  Eigen::Vector3d scale = Eigen::Vector3d::Ones();
  Eigen::Vector3d euler_hint = Eigen::Vector3d::Zero();
  v1::RotationMode mode = v1::ROTATION_MODE_QUATERNION;
  solve::EulerOrder hint_order = solve::EulerOrder::kXyz;
};

struct PlainPose {
  // By the path before their properties.
  std::map<std::string, PlainTransform> transforms;
  std::map<std::string, std::map<int, double>> other_properties;
  std::vector<Eigen::Affine3d> world;  // For each joint.
  // Rounding alone may decide the result: two rotations were half a turn apart, or angles were
  // taken from a rotation near gimbal lock or midway between two solutions.
  bool is_tie = false;
};

// The mixing rules in the simplest code and in double precision, for an Animation with one slot
// that has a skeleton. It is the oracle of the fast evaluator.
class PlainEvaluator {
 public:
  PlainEvaluator(const model::Snapshot& snapshot, const std::string& animation);

  PlainPose Evaluate(double frame) const;

 private:
  struct Channel {
    model::RecordPtr record;
    model::KeyRun keys;
  };
  struct Layer {
    v1::Layer settings;
    std::vector<Channel> channels;
    std::optional<Channel> influence;
    bool is_group = false;
    std::vector<Layer> children;  // Those that play.
  };

  std::vector<Layer> LoadChildren(const model::Snapshot& snapshot, const v1::Layer& parent);
  void SetRest();
  double Weight(const Layer& layer, double frame, const model::Path& path, int component) const;
  void MixKeys(const Layer& layer, bool alone, double frame, PlainPose& pose) const;
  void Apply(const Layer& layer, double frame, PlainPose& pose) const;
  void Fill(const Layer& group, double frame, PlainPose& pose) const;

  model::BlockPtr animation_;
  std::shared_ptr<const model::Joints> joints_;
  std::vector<Layer> layers_;
  // Every number that a layer keys: of a rotation only the first, and of others all.
  std::map<std::pair<std::string, int>, model::Path> numbers_;
  PlainPose rest_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_EVALUATOR_H_
