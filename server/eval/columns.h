#ifndef PEGBAR_SERVER_EVAL_COLUMNS_H_
#define PEGBAR_SERVER_EVAL_COLUMNS_H_

#include <span>
#include <string>
#include <vector>

#include "server/eval/program.h"

// The targets of compiled programs, and how those of two correspond.

namespace pegbar::eval {

// One target of a program's layout.
struct Column {
  int performer;
  const Pick* pick;
  int offset;  // In a pose.
  int width;
  std::string_view name;  // As in the layout.
  // Its joint's name or its property's path, without a prefix. Empty for a performer as a whole.
  std::string_view own_name;
};
using Columns = std::vector<Column>;

// In the layout's order. They point into the program.
Columns ColumnsOf(const Program& program);

// For each of some columns of `program`, the position of the same joint or property among those of
// `other`, or -1. They pair within the same data-block or slot, whatever that is called, else by
// name.
std::vector<int> MatchColumns(const Program& program, std::span<const Column> columns,
                              const Program& other, std::span<const Column> others);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_COLUMNS_H_
