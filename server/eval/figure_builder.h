#ifndef PEGBAR_SERVER_EVAL_FIGURE_BUILDER_H_
#define PEGBAR_SERVER_EVAL_FIGURE_BUILDER_H_

#include <span>

#include "server/eval/figure.h"

namespace pegbar::eval {

// `player` is the data-block whose stored values are the rest, and `score` what it plays; either
// may be null. The figure has all the score's properties, muted or not, and those at `also`.
Figure BuildFigure(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player,
                   const Score* score, std::span<const model::Path> also, NameTable& names);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_FIGURE_BUILDER_H_
