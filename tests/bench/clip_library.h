#ifndef PEGBAR_TESTS_BENCH_CLIP_LIBRARY_H_
#define PEGBAR_TESTS_BENCH_CLIP_LIBRARY_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tests/bench/measure.h"

namespace pegbar::bench {

// A store of small clips, named and filed as a studio's might be. It is the same each time.
struct ClipLibrary {
  std::filesystem::path folder;
  std::vector<std::string> ids;
  std::map<std::string, int64_t> clips_by_tag;
};

// Generates it under settings.kept on the first call for that count.
const ClipLibrary& ClipLibraryOf(const Settings& settings, int count);

// The words of which the names are made.
std::vector<std::string> Characters();
std::vector<std::string> Actions();
std::vector<std::string> Manners();

// A skeleton's name, of those that the clips share.
inline constexpr char kFirstSkeleton[] = "rig0";

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_CLIP_LIBRARY_H_
