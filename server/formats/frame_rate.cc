#include "server/formats/frame_rate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace pegbar::formats {
namespace {

struct Rate {
  int32_t numerator = 0;
  int32_t denominator = 1;
};

// The likeliest first.
constexpr auto kStandardRates = std::to_array<Rate>({{30},          {24},
                                                     {25},          {60},
                                                     {50},          {48},
                                                     {120},         {100},
                                                     {90},          {240},
                                                     {15},          {12},
                                                     {30000, 1001}, {24000, 1001},
                                                     {60000, 1001}, {120000, 1001},
                                                     {48000, 1001}, {240000, 1001},
                                                     {72},          {75},
                                                     {96},          {144},
                                                     {180},         {200},
                                                     {250},         {300},
                                                     {360},         {480},
                                                     {45},          {36},
                                                     {20},          {18},
                                                     {10},          {6}});
// How many of those are common enough to be recognised from two digits.
constexpr size_t kCommonRates = 12;
static_assert(kStandardRates.size() <= std::numeric_limits<RateSet>::digits);

constexpr double kFloatRounding = std::numeric_limits<float>::epsilon();
// A change of this many frames is too small to matter.
constexpr double kSnapDistance = 1e-4;

v1::FrameRate ToMessage(Rate rate) {
  v1::FrameRate message;
  message.set_numerator(rate.numerator);
  message.set_denominator(rate.denominator);
  return message;
}

int SignificantDigits(std::string_view written) {
  int digits = 0;
  int up_to_last_nonzero = 0;
  for (const char c : written.substr(0, written.find_first_of("eE"))) {
    if (c < '0' || c > '9' || (c == '0' && digits == 0)) continue;
    ++digits;
    if (c != '0') up_to_last_nonzero = digits;
  }
  // Zeros after a long number are padding (0.03333300); after a short one, precision (0.033000).
  return up_to_last_nonzero >= 4 ? up_to_last_nonzero : digits;
}

// The first continued-fraction convergent that equals `value`, or else the last that fits.
Rate NearestFraction(double value) {
  constexpr double kLargest = std::numeric_limits<int32_t>::max();
  Rate before{0, 1};
  Rate best{1, 0};
  for (double rest = value;;) {
    const double whole = std::floor(rest);
    const double numerator = whole * best.numerator + before.numerator;
    const double denominator = whole * best.denominator + before.denominator;
    if (numerator > kLargest || denominator > kLargest) return best;
    before = best;
    best = {static_cast<int32_t>(numerator), static_cast<int32_t>(denominator)};
    if (std::abs(numerator / denominator - value) <= 1e-14 * value || rest == whole) return best;
    rest = 1 / (rest - whole);
  }
}

double Frame(float seconds, Rate rate) {
  const double frame = double{seconds} * rate.numerator / rate.denominator;
  const double whole = std::round(frame);
  const double slack = std::max(kSnapDistance, std::abs(frame) * kFloatRounding);
  return std::abs(frame - whole) <= slack ? whole + 0.0 : frame;  // Never -0.
}

}  // namespace

v1::FrameRate DefaultRate() { return ToMessage(kStandardRates.front()); }

v1::FrameRate RateOfFrameTime(double seconds, std::string_view written) {
  const Rate exact = NearestFraction(1 / seconds);
  const int digits = SignificantDigits(written);
  if (digits < 2 || exact.denominator == 1) return ToMessage(exact);

  const double last_place = std::pow(10.0, std::floor(std::log10(seconds)) - (digits - 1));
  // Some writers hold the period in single precision and print more digits than that has.
  const double slack = seconds * kFloatRounding;
  for (const Rate rate :
       std::span(kStandardRates).first(digits == 2 ? kCommonRates : kStandardRates.size())) {
    const double lost = static_cast<double>(rate.denominator) / rate.numerator - seconds;
    if (lost >= -last_place / 2 - slack && lost < std::max(last_place * (1 - 1e-9), slack)) {
      return ToMessage(rate);
    }
  }
  return ToMessage(exact);
}

RateSet RatesThatFit(std::span<const float> seconds) {
  RateSet rates = 0;
  for (size_t i = 0; i < kStandardRates.size(); ++i) {
    const bool fits = std::ranges::all_of(seconds, [&](float time) {
      const double frame = Frame(time, kStandardRates[i]);
      return frame == std::floor(frame);
    });
    if (fits) rates |= RateSet{1} << i;
  }
  return rates;
}

std::vector<v1::FrameRate> ChooseRates(std::span<const RateSet> clips) {
  RateSet favourites = 0;
  RateSet fit_all = kAllRates;
  for (const RateSet rates : clips) {
    if (rates == 0) continue;
    favourites |= RateSet{1} << std::countr_zero(rates);
    fit_all &= rates;
  }
  // Only favourites count, or else clips at 24 and 30 would both be put at 120.
  const RateSet shared = favourites & fit_all;
  std::vector<v1::FrameRate> chosen;
  chosen.reserve(clips.size());
  for (const RateSet rates : clips) {
    const int likeliest = std::countr_zero(shared != 0 ? shared : rates);
    chosen.push_back(rates == 0 ? DefaultRate() : ToMessage(kStandardRates[likeliest]));
  }
  return chosen;
}

double FrameAt(float seconds, const v1::FrameRate& rate) {
  return Frame(seconds, {rate.numerator(), rate.denominator()});
}

}  // namespace pegbar::formats
