// Splits a row block by block: flag the elements, list each part's slots, gather by the list.
//
// No step branches on the data, and only the records that are kept are read. A partition longer
// than a block, and a row that threads share, is counted first to learn where each part starts.
#include "cpu/compact/compact.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "cpu/compact/selectors.h"
#include "cpu/compact/tuning.h"
#include "cpu/flags.h"
#include "cpu/records.h"
#include "cpu/sharing.h"

namespace selectops::cpu {
namespace {

// A count, or a position in a row of the result, for each part.
using PerPart = std::array<int64_t, 3>;

// Some consecutive elements of one row.
struct Stretch {
  int64_t row, begin, end;
};

PerPart sum(const PerPart& a, const PerPart& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

// Where each part starts, from their sizes.
PerPart starts_of(const PerPart& sizes) {
  return {0, sizes[0], sizes[0] + sizes[1]};
}

class CompactWriter {
 public:
  explicit CompactWriter(const CompactProblem& problem)
      : problem_(problem), indices_{problem.indices, problem.index_width} {}

  // Writes the elements of a block that are in `part` from `position` on. Returns their number.
  int write(const Stretch& block, uint8_t* flags, int part, int64_t position) const {
    Slot slots[tuning::kBlock + kFlagGroup];
    const auto size = static_cast<int>(block.end - block.begin);
    const int count = list_flagged(flags, size, slots, part);
    const int64_t first = block.row * problem_.length + position;
    if (const int64_t bytes = problem_.record_bytes; bytes > 0) {
      const Records records(problem_.input, block.row, block.begin, bytes);
      char* out = problem_.values + first * bytes;
      count == size ? copy_records(records, count, out)
                    : gather_records(records, slots, count, out);
    }
    indices_.write(first, count,
                   [begin = block.begin, &slots](int64_t i) { return begin + slots[i]; });
    return count;
  }

  void write_counts(int64_t row, const PerPart& sizes) const {
    const int count = problem_.counts_per_row();
    for (int part = 0; part < count; ++part) problem_.counts[row * count + part] = sizes[part];
  }

  bool pads() const { return problem_.pad && problem_.parts == 1; }

  void pad(int64_t row, int64_t begin, int64_t end) const {
    if (begin == end) return;
    const int64_t first = row * problem_.length + begin;
    const int64_t bytes = problem_.record_bytes;
    if (bytes > 0) std::memset(problem_.values + first * bytes, 0, (end - begin) * bytes);
    indices_.write_none(first, end - begin);
  }

 private:
  const CompactProblem& problem_;
  IndexOutput indices_;
};

template <class Flagger>
class CompactRunner {
 public:
  CompactRunner(const CompactProblem& problem, const Threads& threads)
      : problem_(problem),
        selector_(problem),
        writer_(problem),
        sharing_(threads, problem.rows, problem.length,
                 elements_per_thread(tuning::kSelectingBytes + problem.record_bytes +
                                     problem.index_width)) {}

  void run() const {
    if (sharing_.shares() > 1) return run_split_rows();
    sharing_.for_rows([this](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        const PerPart sizes = split_whole({row, 0, length_of(row)});
        writer_.write_counts(row, sizes);
        if (writer_.pads()) writer_.pad(row, sizes[0], problem_.length);
      }
    });
  }

 private:
  int64_t length_of(int64_t row) const { return problem_.lengths.of(row, problem_.length); }

  // Calls visit(block, flags, part) for each part of each block.
  template <class Visit>
  void for_each_part(const Stretch& stretch, const Visit& visit) const {
    uint8_t flags[tuning::kBlock + kFlagGroup];
    for (int64_t begin = stretch.begin; begin < stretch.end; begin += tuning::kBlock) {
      const Stretch block{stretch.row, begin, std::min(begin + tuning::kBlock, stretch.end)};
      selector_.flag(block.row, begin, static_cast<int>(block.end - begin), flags);
      for (int part = 0; part < problem_.parts; ++part) visit(block, flags, part);
    }
  }

  PerPart count(const Stretch& stretch) const {
    PerPart sizes{};
    for_each_part(stretch, [&](const Stretch& block, const uint8_t* flags, int part) {
      sizes[part] += count_flagged(flags, static_cast<int>(block.end - block.begin), part);
    });
    return sizes;
  }

  void write(const Stretch& stretch, PerPart positions) const {
    for_each_part(stretch, [&](const Stretch& block, uint8_t* flags, int part) {
      positions[part] += writer_.write(block, flags, part, positions[part]);
    });
  }

  // Returns the sizes of the row's parts.
  PerPart split_whole(const Stretch& row) const {
    if (problem_.parts > 1 && row.end > tuning::kBlock) {
      const PerPart sizes = count(row);
      write(row, starts_of(sizes));
      return sizes;
    }
    // With one part or one block, the results come in order.
    PerPart sizes{};
    int64_t position = 0;
    for_each_part(row, [&](const Stretch& block, uint8_t* flags, int part) {
      const int written = writer_.write(block, flags, part, position);
      sizes[part] += written;
      position += written;
    });
    return sizes;
  }

  void run_split_rows() const {
    const int64_t shares = sharing_.shares();
    const auto stretch = [&](int64_t row, int64_t share) {
      const int64_t length = length_of(row);
      return Stretch{row, part_begin(length, shares, share), part_begin(length, shares, share + 1)};
    };
    // The sizes of each share's parts, and then those of all the shares before it.
    std::vector<PerPart> table(problem_.rows * shares);
    std::vector<PerPart> starts(problem_.rows);
    sharing_.for_shares([&](int64_t row, int64_t share) {
      table[row * shares + share] = count(stretch(row, share));
    });
    for (int64_t row = 0; row < problem_.rows; ++row) {
      PerPart sizes{};
      for (int64_t share = 0; share < shares; ++share) {
        PerPart& entry = table[row * shares + share];
        entry = std::exchange(sizes, sum(sizes, entry));
      }
      writer_.write_counts(row, sizes);
      starts[row] = starts_of(sizes);
    }
    sharing_.for_shares([&](int64_t row, int64_t share) {
      write(stretch(row, share), sum(starts[row], table[row * shares + share]));
    });
    if (!writer_.pads()) return;
    sharing_.pad_rows(
        problem_.counts, problem_.length,
        [this](int64_t row, int64_t begin, int64_t end) { writer_.pad(row, begin, end); });
  }

  const CompactProblem& problem_;
  Flagger selector_;
  CompactWriter writer_;
  RowSharing sharing_;
};

}  // namespace

void compact(const CompactProblem& problem, const Threads& threads) {
  if (problem.selector == Selector::Mask)
    return CompactRunner<MaskSelector>(problem, threads).run();
  dispatch_width(problem.dtype, [&](auto zero) {
    using Bits = decltype(zero);
    if (problem.selector == Selector::Threshold) {
      CompactRunner<ThresholdSelector<Bits>>(problem, threads).run();
    } else {
      CompactRunner<RunHeadSelector<Bits>>(problem, threads).run();
    }
  });
}

}  // namespace selectops::cpu
