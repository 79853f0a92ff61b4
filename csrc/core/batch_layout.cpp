#include "core/batch_layout.h"

#include <tuple>

namespace selectops {

bool BatchBuilder::precedes(const Dim& a, const Dim& b) {
  return std::tuple(a.input == 0, a.input, a.output) < std::tuple(b.input == 0, b.input, b.output);
}

void BatchBuilder::add(int64_t size, const RowOffsets& stride) {
  if (size == 1) return;
  const Dim dim{size, stride.input, stride.output, stride.ids, stride.extent};
  int at = count_++;
  for (; at > 0 && precedes(dim, dims_[at - 1]); --at) dims_[at] = dims_[at - 1];
  dims_[at] = dim;
}

std::optional<Batch> BatchBuilder::finish() const {
  Batch batch;
  int last = -1;
  for (int i = 0; i < count_; ++i) {
    const Dim& dim = dims_[i];
    if (last >= 0) {
      const int64_t size = batch.size[last];
      const RowOffsets& inner = batch.stride[last];
      if (dim.input == inner.input * size && dim.output == inner.output * size &&
          dim.ids == inner.ids * size && dim.extent == inner.extent * size) {
        batch.size[last] *= dim.size;
        continue;
      }
    }
    if (++last == Batch::kMaxDims) return std::nullopt;
    batch.dims = last + 1;
    batch.size[last] = dim.size;
    batch.stride[last] = {dim.input, dim.output, dim.ids, dim.extent};
  }
  return batch;
}

std::optional<int64_t> flat_stride(int64_t dims, const int64_t* sizes, const int64_t* strides) {
  int64_t stride = 1;
  int64_t covered = 1;
  for (int64_t dim = dims - 1; dim >= 0; --dim) {
    if (sizes[dim] == 1) continue;
    if (covered == 1) stride = strides[dim];
    if (strides[dim] != stride * covered) return std::nullopt;
    covered *= sizes[dim];
  }
  return stride;
}

}  // namespace selectops
