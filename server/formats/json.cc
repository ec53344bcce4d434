#include "server/formats/json.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "nlohmann/json.hpp"
#include "server/formats/encoding.h"

namespace pegbar::formats {

absl::StatusOr<Json> Json::Parse(std::string_view text) {
  Json root;
  try {
    // The library neither parses nor destroys by recursion.
    root.document_ = std::make_shared<const nlohmann::json>(nlohmann::json::parse(text));
  } catch (const nlohmann::json::parse_error& error) {
    const size_t offset = error.byte > 0 ? error.byte - 1 : 0;
    if (offset >= text.size()) {
      return InvalidFile("Line ", LineAt(text, offset), ": the JSON is cut short.");
    }
    return InvalidFile("Line ", LineAt(text, offset), ": the JSON is not valid at byte ", offset,
                       ", near ", model::Quoted(text.substr(offset, 20)), ".");
  } catch (const nlohmann::json::out_of_range&) {
    return InvalidFile("The JSON has a number that is too large.");
  }
  if (!root.document_->is_object()) return InvalidFile("The JSON is not an object.");
  root.value_ = root.document_.get();
  return root;
}

Json Json::Child(std::string place) const {
  Json child;
  child.document_ = document_;
  child.place_ = std::move(place);
  child.fault_ = fault_;
  return child;
}

Json Json::operator[](std::string_view key) const {
  Json child = Child(model::Text(place_, place_.empty() ? "" : ".", key));
  if (value_ == nullptr) return child;
  if (!value_->is_object()) {
    child.fault_ = NotA("an object");
  } else if (const auto found = value_->find(key); found != value_->end() && !found->is_null()) {
    child.value_ = &*found;
  }
  return child;
}

Json Json::operator[](size_t index) const {
  Json child = Child(model::Text(place_, "[", index, "]"));
  if (value_ == nullptr) return child;
  if (!value_->is_array()) {
    child.fault_ = NotA("an array");
  } else if (index < value_->size()) {
    child.value_ = &(*value_)[index];
  }
  return child;
}

absl::Status Json::NotA(std::string_view wanted) const {
  if (!fault_.ok()) return fault_;
  return value_ == nullptr ? Error("is missing.") : Error("must be ", wanted, ".");
}

absl::StatusOr<size_t> Json::Size() const {
  if (!present()) return size_t{0};
  if (value_ == nullptr || !value_->is_array()) return NotA("an array");
  return value_->size();
}

absl::StatusOr<size_t> Json::Count(std::optional<size_t> fallback) const {
  if (!present() && fallback) return *fallback;
  const double number = value_ != nullptr && value_->is_number() ? value_->get<double>() : -1;
  if (number < 0 || number > std::numeric_limits<uint32_t>::max() || number != std::floor(number)) {
    return NotA("a whole number from 0 to 4294967295");
  }
  return static_cast<size_t>(number);
}

absl::StatusOr<size_t> Json::IndexInto(const Json& list) const {
  ASSIGN_OR_RETURN(const size_t index, Count());
  ASSIGN_OR_RETURN(const size_t size, list.Size());
  if (index >= size) return Error("is ", index, ", but ", list.place_, " has only ", size, ".");
  return index;
}

absl::StatusOr<bool> Json::Bool(bool fallback) const {
  if (!present()) return fallback;
  if (value_ == nullptr || !value_->is_boolean()) return NotA("true or false");
  return value_->get<bool>();
}

absl::StatusOr<std::string_view> Json::String(std::optional<std::string_view> fallback) const {
  if (!present() && fallback) return *fallback;
  if (value_ == nullptr || !value_->is_string()) return NotA("a string");
  return std::string_view(value_->get_ref<const std::string&>());
}

absl::Status Json::ReadNumbers(std::span<double> numbers) const {
  const auto wrong = [&] { return NotA(model::Text("an array of ", numbers.size(), " numbers")); };
  if (value_ == nullptr || !value_->is_array() || value_->size() != numbers.size()) return wrong();
  for (size_t i = 0; i < numbers.size(); ++i) {
    const nlohmann::json& number = (*value_)[i];
    if (!number.is_number()) return wrong();
    numbers[i] = number.get<double>();
    if (std::abs(numbers[i]) > std::numeric_limits<float>::max()) {
      return Error("has a number that is too large.");
    }
  }
  return absl::OkStatus();
}

}  // namespace pegbar::formats
