// Replays curves whose values and handles Blender 3.4.1 computed.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/curve/evaluate.h"
#include "server/curve/handles.h"
#include "server/curve/modifiers.h"
#include "tests/support/shared_files.h"

namespace pegbar::curve {
namespace {

using nlohmann::json;

const std::vector<json>& Cases() {
  static const std::vector<json> cases = [] {
    std::vector<json> parsed;
    std::ifstream file(testing::SharedFolder() / "blender/curves.jsonl");
    for (std::string line; std::getline(file, line);) parsed.push_back(json::parse(line));
    return parsed;
  }();
  return cases;
}

// Every number in the file stands for a float.
double Number(const json& number) { return number.get<float>(); }

std::optional<double> Bound(const json& number) {
  return number.is_null() ? std::nullopt : std::optional(Number(number));
}

double Tolerance(double expected) { return 1e-4 * std::max(1.0, std::abs(expected)); }

// `names` are those of the values from 1 on.
template <typename Enum>
Enum Named(const std::string& name, std::initializer_list<const char*> names) {
  const auto found = std::ranges::find(names, name);
  EXPECT_NE(found, names.end()) << name;
  return static_cast<Enum>(found - names.begin() + 1);
}

HandleType ReadHandleType(const json& name) {
  return Named<HandleType>(name, {"", "FREE", "ALIGNED", "VECTOR", "AUTO", "AUTO_CLAMPED"});
}

Handle ReadHandle(const json& point, const Key& key) {
  return {static_cast<float>(Number(point[0]) - key.frame),
          static_cast<float>(Number(point[1]) - key.value)};
}

// `suffix` picks the handles from before or after Blender's calculation.
std::vector<Key> ReadKeys(const json& curve, const std::string& suffix) {
  std::vector<Key> keys;
  for (const json& sample : curve.value("samples", json::array())) {
    keys.push_back(
        {.frame = sample[0], .value = sample[1], .interpolation = Interpolation::kLinear});
  }
  for (const json& source : curve.value("keys", json::array())) {
    Key key = {.frame = Number(source["frame"]), .value = source["value"]};
    key.left = ReadHandle(source["left" + suffix], key);
    key.right = ReadHandle(source["right" + suffix], key);
    key.back = source.value("back", key.back);
    key.amplitude = source.value("amplitude", key.amplitude);
    key.period = source.value("period", key.period);
    key.interpolation = Named<Interpolation>(
        source["interpolation"], {"CONSTANT", "LINEAR", "BEZIER", "SINE", "QUAD", "CUBIC", "QUART",
                                  "QUINT", "EXPO", "CIRC", "BACK", "BOUNCE", "ELASTIC"});
    key.easing = Named<Easing>(source.value("easing", "AUTO"),
                               {"AUTO", "EASE_IN", "EASE_OUT", "EASE_IN_OUT"});
    key.left_type = ReadHandleType(source["left_type"]);
    key.right_type = ReadHandleType(source["right_type"]);
    if (curve["value_kind"] == "DISCRETE") key.interpolation = Interpolation::kConstant;
    keys.push_back(key);
  }
  return keys;
}

Cycles::Side ReadSide(const json& source, const std::string& side) {
  return {Named<CycleMode>(source["mode_" + side], {"NONE", "REPEAT", "REPEAT_OFFSET", "MIRROR"}),
          source["cycles_" + side]};
}

std::vector<Modifier> ReadModifiers(const json& curve) {
  std::vector<Modifier> modifiers;
  for (const json& source : curve["modifiers"]) {
    Modifier modifier = {.muted = source.value("muted", false),
                         .influence = source.value("influence", 1.0F)};
    if (source["type"] == "CYCLES") {
      modifier.effect = Cycles{ReadSide(source, "before"), ReadSide(source, "after")};
    } else if (source["type"] == "STEPPED") {
      modifier.effect = Stepped{Number(source["step"]), Number(source["offset"]),
                                Bound(source["start"]), Bound(source["end"])};
    } else {
      modifier.effect = Limits{Bound(source["min_frame"]), Bound(source["max_frame"]),
                               Bound(source["min_value"]), Bound(source["max_value"])};
    }
    if (source.contains("range")) {
      const json& range = source["range"];
      modifier.range = {Number(range["start"]), Number(range["end"]), Number(range["blend_in"]),
                        Number(range["blend_out"])};
    }
    modifiers.push_back(modifier);
  }
  return modifiers;
}

// Blender never extrapolates samples.
Extrapolation ReadExtrapolation(const json& curve) {
  if (curve.contains("samples")) return Extrapolation::kConstant;
  return Named<Extrapolation>(curve["extrapolation"], {"CONSTANT", "LINEAR"});
}

std::vector<Key> RecalculatedKeys(const json& curve, bool round_like_blender) {
  std::vector<Key> keys = ReadKeys(curve, "_before");
  RecalculateHandles(keys,
                     {.extrapolation = ReadExtrapolation(curve),
                      .smoothing = Named<Smoothing>(curve["smoothing"], {"NONE", "CONT_ACCEL"}),
                      .cyclic = MakesLoop(ReadModifiers(curve)),
                      .round_like_blender = round_like_blender});
  return keys;
}

void ExpectValues(const json& example, const std::vector<Key>& keys) {
  const json& curve = example["curve"];
  const std::vector<Modifier> modifiers = ReadModifiers(curve);
  const CurveEnds ends = {keys.front().frame, keys.front().value, keys.back().frame,
                          keys.back().value};
  for (size_t i = 0; i < example["frames"].size(); ++i) {
    const double frame = Number(example["frames"][i]);
    const MappedTime time = MapTime(modifiers, ends, frame);
    double value = MapValue(modifiers, time, ValueAt({keys}, ReadExtrapolation(curve), time.frame));
    if (curve["value_kind"] != "FLOAT") value = std::floor(value + 0.5);
    const double expected = Number(example["values"][i]);
    ASSERT_NEAR(value, expected, Tolerance(expected)) << example["id"] << " at frame " << frame;
  }
}

// Blender stores a handle's absolute frame as a float, so that is only good to one step.
void ExpectHandle(const Key& key, const Handle& handle, const json& point) {
  const float frame = point[0];
  const double step = std::nextafter(std::abs(frame), INFINITY) - std::abs(frame);
  EXPECT_NEAR(handle.frames, frame - key.frame, Tolerance(frame - key.frame) + step);
  EXPECT_NEAR(key.value + handle.value, Number(point[1]), Tolerance(Number(point[1])));
}

TEST(BlenderReference, Values) {
  SKIP_WITHOUT_SHARED();
  int replayed = 0;
  for (const json& example : Cases()) {
    // Blender reads samples a frame ahead at negative sub-frames, which is its fault.
    if (example["id"] == "curve-403" || example["id"] == "curve-404") continue;
    ExpectValues(example, ReadKeys(example["curve"], ""));
    ++replayed;
  }
  EXPECT_EQ(replayed, 408);
}

void ExpectHandles(const json& example, const std::vector<Key>& keys) {
  for (size_t i = 0; i < keys.size(); ++i) {
    SCOPED_TRACE(example["id"].get<std::string>() + ", key " + std::to_string(i));
    ExpectHandle(keys[i], keys[i].left, example["curve"]["keys"][i]["left"]);
    ExpectHandle(keys[i], keys[i].right, example["curve"]["keys"][i]["right"]);
  }
}

TEST(BlenderReference, HandlesAndTheirValues) {
  SKIP_WITHOUT_SHARED();
  // Beyond frame 20,000, where Blender's rounding of one handle's frame moves another's value.
  const std::set<std::string> decided_by_rounding = {"curve-349", "curve-356", "curve-357"};
  int replayed = 0;
  for (const json& example : Cases()) {
    if (!example["curve"].contains("keys") || decided_by_rounding.contains(example["id"])) continue;
    const std::vector<Key> keys = RecalculatedKeys(example["curve"], /*round_like_blender=*/false);
    ExpectHandles(example, keys);
    if (example["group"] != "large_frames") ExpectValues(example, keys);
    ++replayed;
  }
  EXPECT_EQ(replayed, 399);
}

TEST(BlenderReference, HandlesAndTheirValuesWithBlendersRounding) {
  SKIP_WITHOUT_SHARED();
  int replayed = 0;
  for (const json& example : Cases()) {
    if (!example["curve"].contains("keys")) continue;
    const std::vector<Key> keys = RecalculatedKeys(example["curve"], /*round_like_blender=*/true);
    ExpectHandles(example, keys);
    ExpectValues(example, keys);
    ++replayed;
  }
  EXPECT_EQ(replayed, 402);
}

}  // namespace
}  // namespace pegbar::curve
