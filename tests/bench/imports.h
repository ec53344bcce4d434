#ifndef PEGBAR_TESTS_BENCH_IMPORTS_H_
#define PEGBAR_TESTS_BENCH_IMPORTS_H_

#include <string>

#include "pegbar/v1/file_service.grpc.pb.h"

namespace pegbar::bench {

// A BVH file of five limbs, whose angles have four decimals as in a capture. No two seeds share a
// channel.
std::string Take(int rows, int seed);

// Uploads a BVH file, and returns the request that imports it.
v1::ImportFilesRequest UploadTake(v1::FileService::Stub& files, const std::string& bytes,
                                  const std::string& author = "importer");

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_IMPORTS_H_
