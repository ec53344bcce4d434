#ifndef PEGBAR_SERVER_MODEL_LIMITS_H_
#define PEGBAR_SERVER_MODEL_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace pegbar::model {

inline constexpr int kMaxJoints = 65'535;
inline constexpr int kMaxJointsInEvaluation = 262'144;
inline constexpr int kMaxLayers = 1'024;
inline constexpr int kMaxNesting = 32;
inline constexpr int kMaxParentDepth = 1'024;
inline constexpr int64_t kMaxStrips = 100'000;
inline constexpr int64_t kMaxChannelsInEvaluation = 4'000'000;
inline constexpr size_t kMaxCompiledBytes = size_t{1} << 30;
inline constexpr int kMaxMappings = 4'096;
inline constexpr double kMaxSpeed = 1e6;
inline constexpr int kMaxChoices = 16'384;
inline constexpr float kMaxInteger = 16'777'216;
inline constexpr int kMaxMaskEntries = 1'024;
inline constexpr int kMaxSelectorEntries = 4'096;
inline constexpr int kMaxModifiers = 32;
inline constexpr int64_t kMaxKeysInChannel = 10'000'000;
inline constexpr int kMaxComponents = 1'024;
inline constexpr double kMaxFrame = 1e9;
inline constexpr int kMaxGhosts = 1'024;
inline constexpr int64_t kMaxTimes = 100'000'000;
inline constexpr size_t kMaxNameBytes = 1'024;
inline constexpr size_t kMaxPathBytes = 4'096;
inline constexpr size_t kMaxRecordBytes = size_t{1} << 20;
inline constexpr int kMaxEditsInCommit = 50'000;
inline constexpr size_t kMaxBlocksInEdit = 50'000;
inline constexpr size_t kMaxLabelBytes = 128;  // Of a tag, or a library's name.
inline constexpr int kMaxTags = 64;
inline constexpr int kMaxCatalogueDepth = 32;
inline constexpr size_t kMaxPreviewBytes = size_t{2} << 20;
inline constexpr int kMaxPinDepth = 64;
inline constexpr size_t kMaxMessageBytes = 4'096;
inline constexpr size_t kMaxRequestIdBytes = 128;
inline constexpr size_t kMaxStreamDraftBytes = size_t{4} << 20;
inline constexpr size_t kMaxPieceBytes = size_t{2} << 20;
inline constexpr int64_t kMaxUploadBytes = int64_t{2} << 30;

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_LIMITS_H_
