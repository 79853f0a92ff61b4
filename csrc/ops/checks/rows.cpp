#include "ops/checks/rows.h"

#include "ops/checks/layout.h"

namespace selectops::ops {

void check_has_dims(const char* op, const char* name, const TensorView& tensor) {
  if (tensor.dims == 0) fail(op, name, " has shape [], but must have at least 1 dim");
}

DType check_rows(const char* op, const char* name, const TensorView& keys) {
  const DType dtype = check_keys(op, name, keys);
  check_has_dims(op, name, keys);
  return dtype;
}

void check_lengths(const char* op, const char* name, const std::optional<TensorView>& lengths,
                   const char* rows_name, const TensorView& rows) {
  if (!lengths) return;
  check_index_tensor(op, name, *lengths, rows, rows_name);
  if (const Shape batch = batch_shape(rows); !batch.matches(*lengths)) {
    fail(op, name, " has shape ", shape_of(*lengths), ", but must have shape ", batch, ", that of ",
         rows_name, " without its last dim");
  }
}

void check_output_sizes(const char* op, const Shape& keys, const std::vector<TensorView>& values) {
  const int64_t dim = keys.dims() - 1;
  check_output_size(op, keys);
  for (const TensorView& tensor : values) check_output_size(op, with_size(tensor, dim, keys[dim]));
}

}  // namespace selectops::ops
