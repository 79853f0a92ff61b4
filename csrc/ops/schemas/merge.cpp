// The schemas of the merge ops.
#include "ops/merge.h"

#include "ops/schemas/unserved.h"

namespace selectops::ops {
namespace {

struct UnservedMerge : Unserved {
  [[noreturn]] static Allocator allocator(const char* op, const Device& device) {
    refuse_device(op, "a", device);
  }
};

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_FRAGMENT(selectops, library) {
  library.def(
      "merge(Tensor a, Tensor b, bool descending=False, SymInt? limit=None, int? tile=None) "
      "-> Tensor");
  library.def(
      "merge_with_indices(Tensor a, Tensor b, bool descending=False, SymInt? limit=None, "
      "ScalarType? index_dtype=None, int? tile=None) -> (Tensor keys, Tensor indices)");
  library.def(
      "merge_by_key(Tensor a, Tensor b, Tensor[] a_values, Tensor[] b_values, "
      "bool descending=False, SymInt? limit=None, int? tile=None) "
      "-> (Tensor keys, Tensor[] values)");
}

STABLE_TORCH_LIBRARY_IMPL(selectops, CompositeExplicitAutograd, library) {
  selectops::ops::MergeOps<selectops::ops::UnservedMerge>::register_with(library);
}
