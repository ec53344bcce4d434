#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_KEYS_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_KEYS_H_

#include <vector>

#include "tests/server/eval/plain/mixing.h"
#include "tests/server/eval/plain/stack.h"

namespace pegbar::plain {

// Of one component, before any rounding to a whole number.
double CurveAt(const Channel& channel, double frame, int component = 0);

// Of an enum, cel or ID chooser.
std::string NameAt(const Channel& channel, double frame);

// `channels` are one strip's for the property. They write a rotation in only one way.
Components KeyedComponents(const std::vector<Channel>& channels, const Property& property,
                           bool per_component);
Given SampleKeys(const std::vector<Channel>& channels, const Property& property, Mixing mixing,
                 double frame, const Value& beneath, Rounding& rounding);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_KEYS_H_
