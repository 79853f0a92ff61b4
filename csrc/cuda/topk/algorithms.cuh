// The launcher of each top-k algorithm, and what all their kernels take.
#pragma once

#include "core/topk_plan.h"
#include "core/topk_problem.h"
#include "cuda/launch.cuh"

namespace selectops::cuda {

// Every kernel's first parameter.
template <class Bits>
struct Job {
  TopkProblem problem;
  KeyOrder<Bits> order;

  explicit Job(const TopkProblem& p) : problem(p), order(p.dtype, p.goal) {}

  __device__ __forceinline__ const Bits* keys(const RowSpan& span) const {
    return static_cast<const Bits*>(problem.input) + span.at.input;
  }

  // A position past the row's end stands for an unused slot.
  __device__ __forceinline__ void write(const RowSpan& span, int64_t slot, Rank<Bits> rank,
                                        int64_t position) const {
    if (position < span.length) {
      problem.write_winner(span, order, slot, rank, position);
    } else {
      problem.write_padding(span, order, slot);
    }
  }
};

// Calls `function` with the problem's Job.
template <class Function>
void with_job(const TopkProblem& problem, Function&& function) {
  dispatch_width(problem.dtype, [&](auto bits) { function(Job<decltype(bits)>(problem)); });
}

void run_reduce(const TopkProblem& problem, const ReducePlan& plan, void* scratch,
                Launcher& launch);
void run_thread(const TopkProblem& problem, const ThreadPlan& plan, Launcher& launch);
void run_warp(const TopkProblem& problem, const WarpPlan& plan, Launcher& launch);
void run_block(const TopkProblem& problem, const BlockPlan& plan, Launcher& launch);
void run_split(const TopkProblem& problem, const MaximaTree& tree, const BlockPlan& plan,
               void* scratch, Launcher& launch);
void run_radix(const TopkProblem& problem, const RadixPlan& plan, void* scratch, Launcher& launch);

}  // namespace selectops::cuda
