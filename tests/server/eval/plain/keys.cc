#include "tests/server/eval/plain/keys.h"

#include <cmath>

#include "server/curve/evaluate.h"
#include "server/solve/rotation.h"

namespace pegbar::plain {
namespace {

using model::Role;

// The last key up to the frame, or else the first.
size_t KeyAt(const model::KeyRun& keys, double frame) {
  size_t key = 0;
  while (key + 1 < keys.size() && keys.frame(key + 1) <= frame + curve::kOnKeyDistance) ++key;
  return key;
}

Eigen::Quaterniond RotationAt(const model::KeyRun& keys, double frame) {
  const auto turn = [&](size_t i) {
    return solve::Normalized({keys.curve(0)[i].value, keys.curve(1)[i].value,
                              keys.curve(2)[i].value, keys.curve(3)[i].value});
  };
  const size_t i = KeyAt(keys, frame);
  if (i + 1 == keys.size() || frame <= keys.frame(i) + curve::kOnKeyDistance ||
      keys.curve(0)[i].interpolation == curve::Interpolation::kConstant) {
    return turn(i);
  }
  return Slerp(turn(i), turn(i + 1), (frame - keys.frame(i)) / (keys.frame(i + 1) - keys.frame(i)));
}

// `unkeyed`, with what the channels have written over it.
std::vector<double> NumbersAt(const std::vector<Channel>& channels, double frame,
                              std::vector<double> unkeyed, Rounding& rounding) {
  for (const Channel& channel : channels) {
    const v1::Channel& settings = channel.record->channel();
    if (settings.kind() == v1::CHANNEL_KIND_ROTATION) {
      return ToNumbers(Role::kQuaternion, solve::EulerOrder::kXyz,
                       {.turn = RotationAt(channel.keys, frame)});
    }
    for (int c = 0; c < channel.keys.width(); ++c) {
      const double number = rounding.Number(CurveAt(channel, frame, c));
      unkeyed[channel.record->path.index.value_or(0) + c] =
          settings.round_to_integer() ? std::floor(number + 0.5) : number;
    }
  }
  return unkeyed;
}

solve::EulerOrder OrderOf(const Channel& channel, const Property& property) {
  return channel.order ? plain::OrderOf(channel.order) : property.channel_order;
}

}  // namespace

double CurveAt(const Channel& channel, double frame, int component) {
  const model::Record& record = *channel.record;
  const std::span<const curve::Key> keys = channel.keys.curve(component);
  const curve::CurveEnds ends{keys.front().frame, keys.front().value, keys.back().frame,
                              keys.back().value};
  const curve::MappedTime time = MapTime(record.modifiers, ends, frame);
  const auto extrapolation = static_cast<curve::Extrapolation>(record.channel().extrapolation());
  return MapValue(record.modifiers, time, curve::ValueAt({keys}, extrapolation, time.frame));
}

std::string NameAt(const Channel& channel, double frame) {
  const int position = static_cast<int>(channel.keys.curve(0)[KeyAt(channel.keys, frame)].value);
  if (position == 0) return "";
  const records::Choice& choice = channel.record->value.channel().choices(position - 1);
  return choice.has_reference() ? choice.reference().data_block() : choice.name();
}

Components KeyedComponents(const std::vector<Channel>& channels, const Property& property,
                           bool per_component) {
  const Role role = channels.front().record->path.role;
  if (per_component ? role != property.path.role : property.kind == Kind::kIdleRotation) return {};
  Components has;
  for (const Channel& channel : channels) {
    for (int c = 0; c < channel.keys.width(); ++c) {
      has.numbers.set(channel.record->path.index.value_or(0) + c);
    }
  }
  if (role == Role::kEuler && OrderOf(channels.front(), property) == property.order) {
    has.angles = has.numbers.to_ulong();
  }
  if (property.kind == Kind::kRotation && !per_component) has.numbers.set();
  return has;
}

Given SampleKeys(const std::vector<Channel>& channels, const Property& property, Mixing mixing,
                 double frame, const Value& beneath, Rounding& rounding) {
  Given given{Start(property, mixing, beneath),
              KeyedComponents(channels, property, mixing.per_component)};
  if (!given.has.any()) return given;
  const Channel& first = channels.front();
  Value& value = given.value;
  if (model::HasNames(first.record->channel().kind())) {
    value.name = NameAt(first, frame);
  } else if (property.kind == Kind::kDiscrete) {
    value.numbers = {first.keys.curve(0)[KeyAt(first.keys, frame)].value};
  } else if (property.kind == Kind::kRotation && !mixing.per_component) {
    const Role role = first.record->path.role;
    const solve::EulerOrder order = OrderOf(first, property);
    const auto numbers = NumbersAt(channels, frame, ToNumbers(role, order, value), rounding);
    value.turn = ToTurn(role, order, numbers);
    for (int c = 0; c < 3; ++c) {
      if (given.has.angles[c]) value.angles[c] = numbers[c];
    }
    value = Turned(property, value);
  } else {
    value.numbers = NumbersAt(channels, frame, value.numbers, rounding);
    value = Written(property, value);
  }
  return given;
}

}  // namespace pegbar::plain
