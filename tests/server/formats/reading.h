#ifndef PEGBAR_TESTS_SERVER_FORMATS_READING_H_
#define PEGBAR_TESTS_SERVER_FORMATS_READING_H_

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include "pegbar/v1/errors.pb.h"
#include "server/formats/motion_file.h"

namespace pegbar::formats {

// The first promise of MotionFile that `file` breaks, or nothing.
std::string BrokenInvariant(const MotionFile& file);

// Expects the file to be read and to keep the invariants.
MotionFile Read(std::string_view bytes, const Resources& resources = {});

// Expects the file to be refused for `reason`, with `words` in the message.
void ExpectRefused(std::string_view bytes, const std::string& words,
                   v1::ErrorReason reason = v1::ERROR_REASON_INVALID_FILE);

// All but the warnings, for comparing files.
std::string Dump(const MotionFile& file);

std::vector<std::string> JointNamesOf(const MotionFile& file);
std::vector<std::string> PathsOf(const FileClip& clip);
// Such as "30000/1001".
std::string RateOf(const FileClip& clip);

// `text` with each `from` replaced, of which there must be one at least.
std::string Replaced(std::string text, std::string_view from, std::string_view to);

inline auto Near(const std::vector<double>& numbers) {
  return ::testing::Pointwise(::testing::DoubleNear(1e-6), numbers);
}

}  // namespace pegbar::formats

#endif  // PEGBAR_TESTS_SERVER_FORMATS_READING_H_
