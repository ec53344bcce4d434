#ifndef PEGBAR_TESTS_SUPPORT_SHARED_FILES_H_
#define PEGBAR_TESTS_SUPPORT_SHARED_FILES_H_

#include <gtest/gtest.h>

#include <filesystem>

namespace pegbar::testing {

// Reference files that are kept beside the checkout, not in it.
inline std::filesystem::path SharedFolder() { return PEGBAR_SOURCE_DIR "/../shared"; }

}  // namespace pegbar::testing

// Skips only when the whole folder is absent, so that a file missing from it is a failure.
#define SKIP_WITHOUT_SHARED()                                              \
  do {                                                                     \
    if (!std::filesystem::exists(::pegbar::testing::SharedFolder())) {     \
      GTEST_SKIP() << "There is no " << ::pegbar::testing::SharedFolder(); \
    }                                                                      \
  } while (false)

#endif  // PEGBAR_TESTS_SUPPORT_SHARED_FILES_H_
