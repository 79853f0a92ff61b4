// Few long rows, or strided ones: the whole card writes each row's group maxima to scratch, and
// their maxima in turn for very long rows. Then a block per row descends the tree (descent.cuh).
// One block would take long over the groups of a large k, so when the card has room several share
// them, and a last kernel picks the winners from their lists.

#include "cuda/topk/descent.cuh"

namespace selectops::cuda {
namespace {

// The level that a kernel reads, and how many of its blocks share a row.
struct Layer {
  int height;
  uint32_t blocks_per_row;
};

template <class Bits>
__global__ void __launch_bounds__(tuning::kMaximaThreads)
    contiguous_maxima(const __grid_constant__ Job<Bits> job,
                      const __grid_constant__ MaximaTree tree, const Layer layer, Bits* scratch) {
  constexpr int kBatch = tuning::kMaximaVectorsInFlight;
  const uint32_t index = blockIdx.x / layer.blocks_per_row;
  const uint32_t block = blockIdx.x - index * layer.blocks_per_row;
  const RowSpan span = job.problem.locate(index);
  const RowTree<Bits> row{job, tree, span, scratch + index * tree.pitch};
  const Run<Bits> level = row.level(layer.height);
  await_predecessor();

  const uint32_t first = (block * blockDim.x + warp_id() * kWarp) * kBatch;
  if (first >= level.vectors()) return;
  const int log_vectors = tree.log_group[layer.height] - Vector<Bits>::kLogKeys;
  Bits* const maxima = row.maxima + tree.offset[layer.height];
  warp_group_maxima<kBatch, true>(
      level, row.order(layer.height), first, 1 << log_vectors,
      [&](uint32_t vector, Bits rank) { maxima[vector >> log_vectors] = rank; });
}

// Neighbouring threads take the same group of neighbouring rows, so their reads coalesce.
template <class Bits>
__global__ void __launch_bounds__(tuning::kColumnThreads)
    strided_maxima(const __grid_constant__ Job<Bits> job, const __grid_constant__ MaximaTree tree,
                   Bits* scratch) {
  await_predecessor();
  const uint64_t thread = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const uint64_t group = thread / job.problem.rows;
  const int64_t index = thread - group * job.problem.rows;
  const RowSpan span = job.problem.locate(index);
  const RowTree<Bits> row{job, tree, span, scratch + index * tree.pitch};
  const Run<Bits> level = row.level(0);
  if (group >= group_count(level, tree.log_group[0])) return;
  row.maxima[group] = thread_group_maximum(level, job.order, group, tree.log_group[0]);
}

// The lists that the blocks which share a row leave in scratch. Each starts with its length and its
// bound. It is also a source of entries, for a block with at least a warp per list.
template <class Word>
struct SharedLists {
  Entry<Word>* data;
  int log_count;
  int capacity;

  __device__ __forceinline__ Entry<Word>* list(uint32_t index) const {
    return data + size_t{index} * (MaximaTree::kListHeader + capacity) + MaximaTree::kListHeader;
  }
  __device__ __forceinline__ Entry<Word>* list_for(int member) const {
    return list((blockIdx.x << log_count) + (member & ((1 << log_count) - 1)));
  }
  __device__ __forceinline__ static Entry<Word>& length(Entry<Word>* list) { return list[-1]; }
  __device__ __forceinline__ static Entry<Word>& bound(Entry<Word>* list) { return list[-2]; }
  __device__ __forceinline__ Word edge_rank() const { return 0; }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) const {
    constexpr int kBatch = tuning::kRereadVectorsInFlight;
    Entry<Word>* const own = list_for(warp_id());
    const auto count = static_cast<int>(length(own));
    const int step = blockDim.x >> log_count;
#pragma unroll 1
    for (int base = (warp_id() >> log_count) * kWarp; base < count; base += kBatch * step) {
      Entry<Word> entries[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int index = base + i * step + lane_id();
        entries[i] = index < count ? own[index] : 0;
      }
      visit(entries);
    }
  }
};

template <class Bits>
__global__ void __launch_bounds__(1024)
    descend_rows(const __grid_constant__ Job<Bits> job, const __grid_constant__ MaximaTree tree,
                 const BlockPlan plan, Bits* scratch, const SharedLists<Rank<Bits>> lists) {
  const uint32_t row = blockIdx.x >> tree.log_shares;
  const Share share{static_cast<int>(blockIdx.x - (row << tree.log_shares)), tree.log_shares};
  const RowSpan span = job.problem.locate(row);
  Descent<Bits> descent(plan, static_cast<int>(job.problem.k));
  descent.template find_candidates<true>({job, tree, span, scratch + row * tree.pitch}, share);
  if (tree.log_shares == 0) return descent.write_winners(job, span);

  Entry<Rank<Bits>>* const list = lists.list(blockIdx.x);
#pragma unroll 1
  for (int i = threadIdx.x; i < descent.count; i += blockDim.x) list[i] = descent.list[i];
  if (threadIdx.x == 0) {
    lists.length(list) = descent.count;
    lists.bound(list) = descent.selector.bound;
  }
}

template <class Bits>
__global__ void __launch_bounds__(1024)
    join_shares(const __grid_constant__ Job<Bits> job, const BlockPlan plan,
                const SharedLists<Rank<Bits>> lists) {
  using Word = Rank<Bits>;
  const RowSpan span = job.problem.locate(blockIdx.x);
  Descent<Bits> descent(plan, static_cast<int>(job.problem.k));
  __syncthreads();
  await_predecessor();

  // No winner is below any block's bound, so the greatest holds.
  const Entry<Word> bound = lists.bound(lists.list_for(lane_id()));
  const Word rank = warp_max(major_of<Word>(bound));
  descent.selector.bound =
      make_entry(rank, warp_max(major_of<Word>(bound) == rank ? minor_of<Word>(bound) : Word{0}));
  descent.choose(lists, plan.capacity);
  descent.write_winners(job, span);
}

template <class Bits>
void split(const Job<Bits>& job, const MaximaTree& tree, const BlockPlan& plan, void* memory,
           Launcher& launch) {
  auto* const scratch = static_cast<Bits*>(memory);
  const int64_t rows = job.problem.rows;
  int64_t length = greater<int64_t>(job.problem.length, 1);
  for (int height = 0; height < tree.levels; ++height) {
    const int64_t groups = ceil_div(length, int64_t{1} << tree.log_group[height]);
    if (height == 0 && job.problem.input_stride != 1) {
      constexpr int kThreads = tuning::kColumnThreads;
      launch(strided_maxima<Bits>, {ceil_div<int64_t>(rows * groups, kThreads), kThreads}, job,
             tree, scratch);
    } else {
      constexpr int kThreads = tuning::kMaximaThreads;
      constexpr int64_t kTile = kThreads * tuning::kMaximaVectorsInFlight * Vector<Bits>::kKeys;
      const Layer layer{height, static_cast<uint32_t>(ceil_div(length, kTile))};
      launch(contiguous_maxima<Bits>, {rows * layer.blocks_per_row, kThreads}, job, tree, layer,
             scratch);
    }
    length = groups;
  }
  const SharedLists<Rank<Bits>> lists{
      reinterpret_cast<Entry<Rank<Bits>>*>(scratch + rows * tree.pitch), tree.log_shares,
      plan.capacity};
  launch(descend_rows<Bits>, {rows << tree.log_shares, plan.threads, plan.shared_bytes}, job, tree,
         plan, scratch, lists);
  if (tree.log_shares > 0)
    launch(join_shares<Bits>, {rows, plan.threads, plan.shared_bytes}, job, plan, lists);
}

}  // namespace

void run_split(const TopkProblem& problem, const MaximaTree& tree, const BlockPlan& plan,
               void* scratch, Launcher& launch) {
  with_job(problem, [&](const auto& job) { split(job, tree, plan, scratch, launch); });
}

}  // namespace selectops::cuda
