// The schemas of compaction, partition and segment_sort.
#include "ops/compact.h"

#include "ops/schemas/unserved.h"

STABLE_TORCH_LIBRARY_FRAGMENT(selectops, library) {
  library.def("compact(Tensor self, Tensor mask, bool pad=True) -> (Tensor values, Tensor count)");
  library.def(
      "compact_if(Tensor self, str comparison, Tensor threshold, bool pad=True, "
      "ScalarType? index_dtype=None) -> (Tensor values, Tensor indices, Tensor count)");
  library.def("partition(Tensor self, Tensor mask) -> (Tensor values, Tensor count)");
  library.def(
      "partition_if(Tensor self, str comparison, Tensor threshold, ScalarType? index_dtype=None) "
      "-> (Tensor values, Tensor indices, Tensor count)");
  library.def(
      "partition_three_way(Tensor self, Tensor low, Tensor high, ScalarType? index_dtype=None) "
      "-> (Tensor values, Tensor indices, Tensor counts)");
  library.def(
      "unique_sorted(Tensor self, Tensor? lengths=None, bool pad=True, "
      "ScalarType? index_dtype=None) -> (Tensor keys, Tensor first_indices, Tensor count)");
  library.def(
      "segment_sort(Tensor self, Tensor offsets, bool descending=False, "
      "ScalarType? index_dtype=None) -> (Tensor values, Tensor indices)");
}

STABLE_TORCH_LIBRARY_IMPL(selectops, CompositeExplicitAutograd, library) {
  selectops::ops::CompactOps<selectops::ops::Unserved>::register_with(library);
}
