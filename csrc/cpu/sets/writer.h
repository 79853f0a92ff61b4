// Appends the results of a set operation to one row, or only counts them.
#pragma once

#include <cstdint>

#include "core/set_problem.h"
#include "cpu/block.h"
#include "cpu/records.h"
#include "cpu/sets/cut.h"

namespace selectops::cpu {

// What a step takes. The bits say which sides advance.
enum class Step : uint8_t { OnlyA = 1, OnlyB = 2, Pair = 3 };

inline bool keeps(const SetOperation& operation, Step step) {
  if (step == Step::Pair) return operation.keeps_pairs;
  return step == Step::OnlyA ? operation.keeps_only_a : operation.keeps_only_b;
}

inline constexpr Slot kNoSlot = UINT16_MAX;

// Results from one block.
struct Picks {
  const Slot* slots;    // where each comes from
  const Slot* b_slots;  // its place among the block's keys of `b`, or kNoSlot; null for all kNoSlot
  int count;
};

class SetWriter {
 public:
  enum class Mode : uint8_t { Count, Write };

  SetWriter(const SetProblem& problem, int64_t row, int64_t position, Mode mode);

  int64_t row() const { return row_; }
  bool writes() const { return mode_ == Mode::Write; }

  // In the row, of the next result.
  int64_t position() const { return position_; }

  // The results of `count` like steps from `from` on.
  void append_run(Step step, RowCut from, int64_t count);

  void append(const Block& block, const Picks& picks);

  void pad_to(int64_t end);

 private:
  // Advances by `count` results, and returns the first of them, counted over all rows.
  int64_t claim(int64_t count);

  const SetProblem& problem_;
  Payload keys_;
  IndexOutput a_indices_, b_indices_;
  int64_t row_;
  int64_t position_;
  Mode mode_;
};

}  // namespace selectops::cpu
