#ifndef PEGBAR_SERVER_EVAL_MASK_H_
#define PEGBAR_SERVER_EVAL_MASK_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/eval/figure.h"
#include "server/model/selection.h"

namespace pegbar::eval {

// A layer's mask as it bears on one slot. By default it lets everything through.
class Mask {
 public:
  // The arguments must outlive it.
  static absl::StatusOr<Mask> Make(const model::DataBlock& animation, const v1::Layer& layer,
                                   std::string_view slot, const Figure& figure);

  // All the components of a rotation have the same.
  float WeightOf(const Property& property, int component) const;

 private:
  struct Entry {
    model::ChannelMatcher channels;
    float weight;
  };

  float WeightOfOne(const Property& property, int component) const;

  std::vector<Entry> entries_;
  std::string_view slot_;
  const model::Joints* joints_ = nullptr;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_MASK_H_
