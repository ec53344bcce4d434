#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_EVALUATOR_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_EVALUATOR_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "pegbar/v1/pose.pb.h"
#include "tests/server/eval/plain/space.h"

namespace pegbar::plain {

// The documented rules in the simplest code and in double precision, a property at a time. It is
// the oracle of the fast evaluator, and shares none of its code.
class Evaluator {
 public:
  // The query's subject is an Object, or an Animation with its slot. There must be a skeleton.
  Evaluator(const model::Snapshot& snapshot, const v1::PoseQuery& query);

  // The paths of all channels.
  std::set<std::string> Paths() const;

  // World matrices, or the property values that the layers give, arranged as `layout` says. See
  // Rounding for the seed.
  std::vector<double> Evaluate(const v1::PoseLayout& layout, double frame,
                               unsigned rounding_seed = 0) const;

 private:
  Property Find(const model::Path& path) const;
  Property FindRotation(const model::Path& path) const;
  Value Stored(const model::Path& path, std::vector<double> otherwise) const;
  Value ValueOf(const Property& property, double frame, Rounding& rounding) const;
  // Null if none is active.
  model::BlockPtr RigAt(double frame, Rounding& rounding) const;
  std::vector<double> Matrices(double frame, Rounding& rounding) const;
  std::vector<double> Numbers(const v1::PoseLayout& layout, const std::string& target, double frame,
                              Rounding& rounding) const;

  model::Snapshot snapshot_;
  model::BlockPtr subject_;
  v1::Reference rig_;
  Source animation_;
  std::map<std::string, std::vector<Listed>> listed_;  // By NameOf.
};

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_EVALUATOR_H_
