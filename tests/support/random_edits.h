#ifndef PEGBAR_TESTS_SUPPORT_RANDOM_EDITS_H_
#define PEGBAR_TESTS_SUPPORT_RANDOM_EDITS_H_

#include <random>
#include <string>

namespace pegbar::testing {

// An edit of any kind, in text form, for the Animation of NewShot. It may well be refused.
std::string RandomEdit(std::mt19937& random);

// Likewise, of the keys of an enum, an int or an ID chooser in the layer "base". The last chooses
// between the Materials "red" and "blue".
std::string RandomDiscreteEdit(std::mt19937& random);

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SUPPORT_RANDOM_EDITS_H_
