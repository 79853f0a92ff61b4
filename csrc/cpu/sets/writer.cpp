#include "cpu/sets/writer.h"

#include <cstring>

namespace selectops::cpu {
namespace {

// For a slot below `count`, begin + slot. For any other, -1.
void write_places(const IndexOutput& indices, int64_t first, const Slot* slots, int picks,
                  int64_t begin, int64_t count) {
  indices.write(first, picks, [=](int64_t i) {
    const int64_t slot = slots[i];
    return (begin + slot) | -int64_t{slot >= count};
  });
}

}  // namespace

SetWriter::SetWriter(const SetProblem& problem, int64_t row, int64_t position, Mode mode)
    : problem_(problem),
      keys_{problem.a, problem.b, static_cast<char*>(problem.keys), info(problem.dtype).width},
      a_indices_{problem.a_indices, problem.index_width},
      b_indices_{problem.b_indices, problem.index_width},
      row_(row),
      position_(position),
      mode_(mode) {}

int64_t SetWriter::claim(int64_t count) {
  const int64_t first = row_ * problem_.capacity + position_;
  position_ += count;
  return first;
}

void SetWriter::append_run(Step step, RowCut from, int64_t count) {
  const int64_t first = claim(count);
  if (!writes() || count == 0) return;
  const bool has_a = step != Step::OnlyB;
  for_each_payload(keys_, problem_, [&](const Payload& records) {
    const int64_t bytes = records.record_bytes;
    copy_records({has_a ? records.a : records.b, row_, has_a ? from.a : from.b, bytes}, count,
                 records.out + first * bytes);
  });
  const auto write = [&](const IndexOutput& indices, bool has_side, int64_t begin) {
    has_side ? indices.write_rising(first, count, begin) : indices.write_none(first, count);
  };
  write(a_indices_, has_a, from.a);
  write(b_indices_, step != Step::OnlyA, from.b);
}

void SetWriter::append(const Block& block, const Picks& picks) {
  const int64_t first = claim(picks.count);
  if (!writes() || picks.count == 0) return;
  const bool is_mixed = problem_.operation.keeps_only_b && block.b_count > 0;
  for_each_payload(keys_, problem_, [&](const Payload& records) {
    const int64_t bytes = records.record_bytes;
    char* out = records.out + first * bytes;
    if (is_mixed) {
      interleave_records(records, block, picks.slots, picks.count, out);
    } else {
      gather_records({records.a, row_, block.a_begin, bytes}, picks.slots, picks.count, out);
    }
  });
  write_places(a_indices_, first, picks.slots, picks.count, block.a_begin, block.a_count);
  if (picks.b_slots == nullptr) {
    b_indices_.write_none(first, picks.count);
  } else {
    write_places(b_indices_, first, picks.b_slots, picks.count, block.b_begin, block.b_count);
  }
}

void SetWriter::pad_to(int64_t end) {
  const int64_t count = end - position_;
  if (count == 0) return;
  const int64_t first = claim(count);
  for_each_payload(keys_, problem_, [&](const Payload& records) {
    std::memset(records.out + first * records.record_bytes, 0, count * records.record_bytes);
  });
  a_indices_.write_none(first, count);
  b_indices_.write_none(first, count);
}

}  // namespace selectops::cpu
