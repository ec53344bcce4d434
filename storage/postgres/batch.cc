#include "storage/postgres/batch.h"

namespace pegbar::storage::postgres {
namespace {

// The numbers of PostgreSQL's types.
constexpr unsigned kBytea = 17;
constexpr unsigned kBigint = 20;
constexpr unsigned kByteaArray = 1001;
constexpr unsigned kBigintArray = 1016;

constexpr size_t kFullStatementBytes = size_t{4} << 20;
constexpr size_t kOffsetOfArraySize = 12;

std::string BigEndian(int64_t number, int size) {
  std::string bytes(size, '\0');
  for (int i = 0; i < size; ++i) bytes[i] = static_cast<char>(number >> (8 * (size - 1 - i)));
  return bytes;
}

Batch::Parameter EmptyArrayOf(unsigned type) {
  std::string header;
  // One dimension, nulls allowed, the elements' type, their count, and the first one's index.
  for (const unsigned field : {1U, 1U, type, 0U, 1U}) header += BigEndian(field, 4);
  return {type == kBytea ? kByteaArray : kBigintArray, header};
}

}  // namespace

Batch::Parameter Batch::Scalar(int64_t integer) { return {kBigint, BigEndian(integer, 8)}; }

Batch::Parameter Batch::Scalar(NullableBytes bytes) {
  return {kBytea, std::optional<std::string>(bytes)};
}

void Batch::AddElements(const char* sql, std::initializer_list<Parameter> row) {
  if (statements_.empty() || statements_.back().sql != sql ||
      row_bytes_ - rows_start_ >= kFullStatementBytes) {
    statements_.push_back({sql});
    for (const Parameter& value : row) {
      statements_.back().parameters.push_back(EmptyArrayOf(value.type));
    }
    rows_start_ = row_bytes_;
    row_count_ = 0;
  }
  const std::string count = BigEndian(++row_count_, 4);
  auto column = statements_.back().parameters.begin();
  for (const Parameter& value : row) {
    std::string& array = *(column++)->bytes;
    const size_t size_before = array.size();
    array.replace(kOffsetOfArraySize, count.size(), count);
    array += BigEndian(value.bytes ? std::ssize(*value.bytes) : -1, 4);
    if (value.bytes) array += *value.bytes;
    row_bytes_ += array.size() - size_before;
  }
}

}  // namespace pegbar::storage::postgres
