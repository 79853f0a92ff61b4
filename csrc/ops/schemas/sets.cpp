// The schemas of the set operations and of isin_sorted.
#include "ops/sets.h"

#include <string>
#include <string_view>

#include "ops/schemas/unserved.h"

namespace selectops::ops {
namespace {

struct UnservedSets : Unserved {
  [[noreturn]] static Allocator allocator(const char* op, const Device& device) {
    refuse_device(op, std::string_view(op) == IsinArguments::kOp ? "elements" : "a", device);
  }
};

void define(Library& library, const char* op, const char* values, const char* ending) {
  std::string schema = op;
  schema.append("(Tensor a, Tensor b, ")
      .append(values)
      .append(
          "bool descending=False, bool unique=False, Tensor? a_lengths=None, "
          "Tensor? b_lengths=None, bool pad=True")
      .append(ending);
  library.def(schema.c_str());
}

void define(Library& library, const SetForms& forms) {
  define(library, forms.keys, "", ") -> (Tensor keys, Tensor count)");
  define(library, forms.with_indices, "",
         ", ScalarType? index_dtype=None) "
         "-> (Tensor keys, Tensor a_indices, Tensor b_indices, Tensor count)");
  define(library, forms.by_key,
         forms.operation.keeps_only_b ? "Tensor[] a_values, Tensor[] b_values, "
                                      : "Tensor[] a_values, ",
         ") -> (Tensor keys, Tensor[] values, Tensor count)");
}

}  // namespace
}  // namespace selectops::ops

STABLE_TORCH_LIBRARY_FRAGMENT(selectops, library) {
  for (const auto& forms : selectops::ops::kSetForms) selectops::ops::define(library, forms);
  library.def(
      "isin_sorted(Tensor elements, Tensor keys, bool descending=False, bool invert=False, "
      "Tensor? lengths=None) -> Tensor");
}

STABLE_TORCH_LIBRARY_IMPL(selectops, CompositeExplicitAutograd, library) {
  selectops::ops::SetOps<selectops::ops::UnservedSets>::register_with(library);
}
