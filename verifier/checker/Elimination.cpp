//===- Elimination.cpp - Bounds on a linear form, by Fourier-Motzkin ------===//
// Dropping a constraint only widens the result, so one that overflows or is too many is dropped.

#include "verifier/checker/Elimination.h"

#include <numeric>

using namespace maskc;
using namespace maskc::checker;

namespace {

constexpr int64_t kFar = int64_t{1} << 61;
constexpr size_t kMostRows = 96, kColumns = 20;
/// The other columns are the symbols.
constexpr size_t kConstant = 0, kGoal = 1;

using Row = std::array<int64_t, kColumns>;

class System {
public:
  explicit System(size_t columns) : columns(columns) {}

  SmallVector<Row, 32> rows;
  bool isEmpty = false;

  /// Of two rows with the same coefficients, the smaller constant says more.
  void add(Row row) {
    int64_t stride = 0;
    for (size_t column = kGoal; column < columns && stride != 1; ++column)
      stride = std::gcd(stride, row[column]);
    isEmpty |= !stride && row[kConstant] < 0;
    if (!stride)
      return;
    for (size_t column = 0; column < columns && stride > 1; ++column)
      row[column] = llvm::divideFloorSigned(row[column], stride);
    for (Row &other : rows) {
      if (std::equal(&row[kGoal], row.data() + columns, &other[kGoal])) {
        other[kConstant] = std::min(other[kConstant], row[kConstant]);
        return;
      }
    }
    if (rows.size() < kMostRows)
      rows.push_back(row);
  }

  /// One that loses nothing on integers if there is one, and of those the one that adds the fewest
  /// rows.
  std::optional<size_t> cheapest() const {
    std::optional<std::tuple<bool, int, size_t>> best;
    for (size_t column = kGoal + 1; column < columns; ++column) {
      std::array<int, 2> count{};
      std::array<bool, 2> isScaled{};
      for (const Row &row : rows) {
        count[row[column] < 0] += row[column] != 0;
        isScaled[row[column] < 0] |= std::abs(row[column]) > 1;
      }
      std::tuple own(isScaled[0] && isScaled[1], count[0] * count[1] - count[0] - count[1], column);
      if (count[0] + count[1] && (!best || own < *best))
        best = own;
    }
    return best ? std::optional(std::get<2>(*best)) : std::nullopt;
  }

  void eliminate(size_t column) {
    std::array<SmallVector<Row, 8>, 2> sides;
    llvm::erase_if(rows, [&](const Row &row) {
      if (row[column])
        sides[row[column] < 0].push_back(row);
      return row[column] != 0;
    });
    for (const Row &lower : sides[0]) {
      for (const Row &upper : sides[1]) {
        int64_t common = std::gcd(lower[column], upper[column]);
        __int128 up = lower[column] / common, down = -upper[column] / common;
        Row sum{};
        bool fits = true;
        for (size_t own = 0; own < columns; ++own) {
          __int128 exact = lower[own] * down + upper[own] * up;
          fits &= exact > -kFar && exact < kFar;
          sum[own] = static_cast<int64_t>(exact);
        }
        if (fits)
          add(sum);
      }
    }
  }

private:
  size_t columns;
};

} // namespace

Form checker::tightened(const Form &form) {
  int64_t stride = std::max<int64_t>(form.stride(), 1);
  Form own(llvm::divideFloorSigned(form.constant, stride));
  for (auto [symbol, coefficient] : form.terms)
    own.terms.emplace_back(symbol, coefficient / stride);
  return own;
}

Range checker::boundsUnder(const Form &goal, ArrayRef<Form> constraints) {
  // The goal is `stride` times an integer, plus its constant.
  int64_t stride = std::max<int64_t>(goal.stride(), 1);
  SmallVector<Symbol, kColumns> symbols;
  auto rowOf = [&](const Form &form) -> std::optional<Row> {
    Row row{form.constant};
    for (auto [symbol, coefficient] : form.terms) {
      size_t number = llvm::find(symbols, symbol) - symbols.begin();
      if (kGoal + 1 + number == kColumns)
        return std::nullopt;
      if (number == symbols.size())
        symbols.push_back(symbol);
      row[kGoal + 1 + number] = coefficient;
    }
    return row;
  };
  SmallVector<Row, 32> rows;
  for (int sign : {1, -1})
    if (std::optional<Row> row = rowOf(tightened(goal - goal.constant) * sign))
      rows.emplace_back(*row)[kGoal] = -sign;
  for (const Form &constraint : constraints)
    if (std::optional<Row> row = rowOf(constraint))
      rows.push_back(*row);
  System system(kGoal + 1 + symbols.size());
  for (const Row &row : rows)
    system.add(row);
  while (std::optional<size_t> column = system.isEmpty ? std::nullopt : system.cheapest())
    system.eliminate(*column);
  if (system.isEmpty)
    return {1, 0};

  Range range{-kFar, kFar};
  auto scaled = [&](int64_t count) {
    return std::abs(count) < kFar / stride ? count * stride + goal.constant
           : count < 0                     ? -kFar
                                           : kFar;
  };
  for (const Row &row : system.rows)
    range = range.within(row[kGoal] > 0 ? Range{scaled(-row[kConstant]), kFar}
                                        : Range{-kFar, scaled(row[kConstant])});
  return range;
}
