#ifndef PEGBAR_SERVER_EVAL_FIGURE_BUILDER_H_
#define PEGBAR_SERVER_EVAL_FIGURE_BUILDER_H_

#include <map>
#include <set>
#include <span>
#include <string>

#include "server/eval/figure.h"

namespace pegbar::eval {

// What rigs need a figure to hold. Paths are canonical.
struct RigNeeds {
  model::Id rig;  // That which is active where no key chooses one.
  std::map<std::string, google::protobuf::RepeatedField<double>> controls;  // With their rest.
  std::map<std::string, int> widths;  // Of other properties that they read or write.
  std::set<std::string> posed;        // A rotation counts however it is written.
};

// The property that chooses its rig. May be null.
const Property* ChooserOf(const Figure& figure);

// `player` is the data-block whose stored values are the rest, and `score` what it plays; either
// may be null. The figure has all the score's properties, muted or not, and those at `also`.
Figure BuildFigure(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player,
                   const Score* score, std::span<const model::Path> also, const RigNeeds& rigs,
                   NameTable& names);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_FIGURE_BUILDER_H_
