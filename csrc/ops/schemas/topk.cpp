// The schemas of the top-k ops and the reductions.
#include "ops/topk.h"

#include "ops/schemas/unserved.h"

STABLE_TORCH_LIBRARY_FRAGMENT(selectops, library) {
  library.def(
      "topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True, "
      "Tensor? lengths=None, Tensor? ids=None, ScalarType? index_dtype=None, str? algorithm=None) "
      "-> (Tensor values, Tensor indices)");
  library.def(
      "argtopk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True, "
      "Tensor? lengths=None, Tensor? ids=None, ScalarType? index_dtype=None, str? algorithm=None) "
      "-> Tensor");
  library.def(
      "topk_values(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True, "
      "Tensor? lengths=None, str? algorithm=None) -> Tensor");
  library.def(
      "segment_topk(Tensor self, Tensor offsets, SymInt k, bool largest=True, bool sorted=True, "
      "Tensor? ids=None, ScalarType? index_dtype=None) -> (Tensor values, Tensor indices)");
  library.def(
      "max(Tensor self, int dim, bool keepdim=False, ScalarType? index_dtype=None) "
      "-> (Tensor values, Tensor indices)");
  library.def(
      "min(Tensor self, int dim, bool keepdim=False, ScalarType? index_dtype=None) "
      "-> (Tensor values, Tensor indices)");
  library.def(
      "argmax(Tensor self, int? dim=None, bool keepdim=False, ScalarType? index_dtype=None) "
      "-> Tensor");
  library.def(
      "argmin(Tensor self, int? dim=None, bool keepdim=False, ScalarType? index_dtype=None) "
      "-> Tensor");
  library.def("amax(Tensor self, int? dim=None, bool keepdim=False) -> Tensor");
  library.def("amin(Tensor self, int? dim=None, bool keepdim=False) -> Tensor");
}

STABLE_TORCH_LIBRARY_IMPL(selectops, CompositeExplicitAutograd, library) {
  selectops::ops::TopkOps<selectops::ops::Unserved>::register_with(library);
}
