// Few long rows, or strided ones: the whole card writes each row's group maxima to scratch, and
// their maxima in turn for very long rows. Then a block per row descends the tree (descent.cuh).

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

template <class Bits>
__global__ void __launch_bounds__(1024)
    finish_rows(const __grid_constant__ Job<Bits> job, const __grid_constant__ MaximaTree tree,
                const BlockPlan plan, Bits* scratch) {
  const RowSpan span = job.problem.locate(blockIdx.x);
  await_predecessor();
  select_row(RowTree<Bits>{job, tree, span, scratch + blockIdx.x * tree.pitch}, tree.levels, plan);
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
  launch(finish_rows<Bits>, {plan.blocks, plan.threads, plan.shared_bytes}, job, tree, plan,
         scratch);
}

}  // namespace

void run_split(const TopkProblem& problem, const MaximaTree& tree, const BlockPlan& plan,
               void* scratch, Launcher& launch) {
  with_job(problem, [&](const auto& job) { split(job, tree, plan, scratch, launch); });
}

}  // namespace selectops::cuda
