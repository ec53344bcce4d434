#ifndef PEGBAR_STORAGE_POSTGRES_BATCH_H_
#define PEGBAR_STORAGE_POSTGRES_BATCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pegbar::storage::postgres {

// A bytea, or NULL.
using NullableBytes = std::optional<std::string_view>;

// Statements to be sent together, with copies of their parameters in PostgreSQL's binary form.
// Each `sql` is a literal. Parameters are integers and bytes.
class Batch {
 public:
  struct Parameter {
    unsigned type = 0;
    std::optional<std::string> bytes;
  };
  struct Statement {
    const char* sql = nullptr;
    std::vector<Parameter> parameters;
  };

  template <typename... Values>
  Batch& Add(const char* sql, const Values&... values) {
    statements_.push_back({sql, {Scalar(values)...}});
    return *this;
  }

  // For a statement whose parameters are arrays: adds one element to each. Rows that are added one
  // after another share a statement, up to a few megabytes.
  template <typename... Values>
  Batch& AddRow(const char* sql, const Values&... values) {
    AddElements(sql, {Scalar(values)...});
    return *this;
  }

  const std::vector<Statement>& statements() const { return statements_; }
  // Of all the rows.
  size_t row_bytes() const { return row_bytes_; }

 private:
  static Parameter Scalar(int64_t integer);
  static Parameter Scalar(NullableBytes bytes);
  void AddElements(const char* sql, std::initializer_list<Parameter> row);

  std::vector<Statement> statements_;
  size_t row_bytes_ = 0;
  // Of the last statement that has rows.
  size_t rows_start_ = 0;
  int32_t row_count_ = 0;
};

// For LIMIT.
inline int64_t AtMost(size_t limit) {
  return limit > INT64_MAX ? INT64_MAX : static_cast<int64_t>(limit);
}

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_BATCH_H_
