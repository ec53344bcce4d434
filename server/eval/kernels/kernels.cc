#include "server/eval/kernels/kernels.h"

// The kernels keep vectors in structs, which needs vectors of a known size.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/eval/kernels/kernels.cc"
#include <hwy/foreach_target.h>  // Compiles this file again for each instruction set.
// Those that depend on the instruction set come after it.
#include <hwy/highway.h>

#include "server/eval/kernels/group-inl.h"
#include "server/eval/kernels/mix-inl.h"
#include "server/eval/kernels/strip-inl.h"
#include "server/eval/kernels/world-inl.h"

#if HWY_ONCE
namespace pegbar::eval {

HWY_EXPORT(MixClipKernel);
HWY_EXPORT(MixPoseKernel);
HWY_EXPORT(AddToAverageKernel);
HWY_EXPORT(FinishAverageKernel);
HWY_EXPORT(BlendPosesKernel);
HWY_EXPORT(DivideOutKernel);
HWY_EXPORT(ConvertKernel);
HWY_EXPORT(SplitRotationsKernel);
HWY_EXPORT(JoinRotationsKernel);
HWY_EXPORT(ComputeWorldKernel);
HWY_EXPORT(MakeFiniteKernel);

void MixClip(const MixJob& job, Row* pose) { HWY_DYNAMIC_DISPATCH(MixClipKernel)(job, pose); }

void MixPose(const PoseMixJob& job, Row* pose) { HWY_DYNAMIC_DISPATCH(MixPoseKernel)(job, pose); }

void AddToAverage(const PoseMixJob& job, const Average& average) {
  HWY_DYNAMIC_DISPATCH(AddToAverageKernel)(job, average);
}

void FinishAverage(std::span<const Part> parts, float divisor, const Average& average) {
  HWY_DYNAMIC_DISPATCH(FinishAverageKernel)(parts, divisor, average);
}

void BlendPoses(const BlendJob& job, Row* pose) {
  HWY_DYNAMIC_DISPATCH(BlendPosesKernel)(job, pose);
}

void DivideOut(std::span<const Part> parts, const Row* reference, bool keep_euler_hints,
               Row* pose) {
  HWY_DYNAMIC_DISPATCH(DivideOutKernel)(parts, reference, keep_euler_hints, pose);
}

void Convert(std::span<const Conversion> conversions, bool differences, Row* pose) {
  HWY_DYNAMIC_DISPATCH(ConvertKernel)(conversions, differences, pose);
}

void SplitRotations(std::span<const Tie> ties, Row* pose) {
  if (!ties.empty()) HWY_DYNAMIC_DISPATCH(SplitRotationsKernel)(ties, pose);
}

void JoinRotations(std::span<const Tie> ties, Row* pose) {
  if (!ties.empty()) HWY_DYNAMIC_DISPATCH(JoinRotationsKernel)(ties, pose);
}

bool ComputeWorld(const WorldJob& job) { return HWY_DYNAMIC_DISPATCH(ComputeWorldKernel)(job); }

void MakeFinite(std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(MakeFiniteKernel)(values.data(), values.size());
}

}  // namespace pegbar::eval
#endif
