#include "ops/tensor.h"

#include <torch/headeronly/core/ScalarType.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <stdexcept>

#include "ops/checks/checks.h"

namespace selectops::ops {
namespace {

// torch's codes are not part of its stable interface, so they are asked for once, at load time.
struct NamedCode {
  int32_t code;
  const char* name;
};

// In the order of DType.
const std::array<int32_t, std::size(kDTypes)> kKeyCodes = {
    aoti_torch_dtype_float16(), aoti_torch_dtype_bfloat16(), aoti_torch_dtype_float32(),
    aoti_torch_dtype_float64(), aoti_torch_dtype_int8(),     aoti_torch_dtype_int16(),
    aoti_torch_dtype_int32(),   aoti_torch_dtype_int64(),    aoti_torch_dtype_uint8(),
    aoti_torch_dtype_uint16(),  aoti_torch_dtype_uint32(),   aoti_torch_dtype_uint64(),
    aoti_torch_dtype_bool(),
};

// The common dtypes that cannot be keys, by their Python names.
const NamedCode kOtherTypes[] = {
    {aoti_torch_dtype_complex32(), "complex32"},
    {aoti_torch_dtype_complex64(), "complex64"},
    {aoti_torch_dtype_complex128(), "complex128"},
    {aoti_torch_dtype_float8_e5m2(), "float8_e5m2"},
    {aoti_torch_dtype_float8_e4m3fn(), "float8_e4m3fn"},
    {aoti_torch_dtype_float8_e5m2fnuz(), "float8_e5m2fnuz"},
    {aoti_torch_dtype_float8_e4m3fnuz(), "float8_e4m3fnuz"},
};

const NamedCode kDeviceTypes[] = {
    {aoti_torch_device_type_cuda(), "cuda"}, {aoti_torch_device_type_cpu(), "cpu"},
    {aoti_torch_device_type_meta(), "meta"}, {aoti_torch_device_type_xpu(), "xpu"},
    {aoti_torch_device_type_mps(), "mps"},   {aoti_torch_device_type_privateuse1(), "privateuse1"},
};

const int32_t kStrided = aoti_torch_layout_strided();

const NamedCode kOtherLayouts[] = {
    {aoti_torch_layout_sparse_coo(), "sparse_coo"}, {aoti_torch_layout_sparse_csr(), "sparse_csr"},
    {aoti_torch_layout_sparse_csc(), "sparse_csc"}, {aoti_torch_layout_sparse_bsr(), "sparse_bsr"},
    {aoti_torch_layout_sparse_bsc(), "sparse_bsc"}, {aoti_torch_layout__mkldnn(), "_mkldnn"},
    {aoti_torch_layout_jagged(), "jagged"},
};

template <size_t Count>
const char* name_of(int32_t code, const NamedCode (&table)[Count], const char* otherwise) {
  for (const NamedCode& entry : table) {
    if (entry.code == code) return entry.name;
  }
  return otherwise;
}

int32_t code_of(DType dtype) {
  return kKeyCodes[static_cast<size_t>(dtype)];
}

// The widest integer that divides an element.
DType word_of(const ElementType& type) {
  if (type.width % 8 == 0) return DType::Int64;
  if (type.width % 4 == 0) return DType::Int32;
  return type.width % 2 == 0 ? DType::Int16 : DType::UInt8;
}

bool is_quantized(torch::headeronly::ScalarType type) {
  using Type = torch::headeronly::ScalarType;
  return type == Type::QInt8 || type == Type::QUInt8 || type == Type::QInt32 ||
         type == Type::QUInt4x2 || type == Type::QUInt2x4;
}

}  // namespace

void check_status(AOTITorchError status, const char* action) {
  if (status != AOTI_TORCH_SUCCESS) {
    throw std::runtime_error(std::string("selectops: torch failed to ") + action);
  }
}

ElementType element_type(int32_t code) {
  for (size_t i = 0; i < kKeyCodes.size(); ++i) {
    if (kKeyCodes[i] == code)
      return {kDTypes[i].name, static_cast<DType>(i), code, kDTypes[i].width};
  }
  const auto type = static_cast<torch::headeronly::ScalarType>(code);
  return {name_of(code, kOtherTypes, toString(type)), std::nullopt, code,
          static_cast<int32_t>(aoti_torch_dtype_element_size(code)), is_quantized(type)};
}

TensorView Tensor::view() const {
  constexpr const char* kAction = "describe a tensor";
  TensorView view;
  int32_t layout = 0;
  check_status(aoti_torch_get_layout(get(), &layout), kAction);
  if (layout != kStrided) {
    view.other_layout = name_of(layout, kOtherLayouts, "unknown");
    return view;
  }
  int32_t dtype = 0;
  int32_t device_type = 0;
  int64_t* sizes = nullptr;
  int64_t* strides = nullptr;
  check_status(aoti_torch_get_dim(get(), &view.dims), kAction);
  check_status(aoti_torch_get_sizes(get(), &sizes), kAction);
  check_status(aoti_torch_get_strides(get(), &strides), kAction);
  check_status(aoti_torch_get_dtype(get(), &dtype), kAction);
  check_status(aoti_torch_get_device_type(get(), &device_type), kAction);
  check_status(aoti_torch_get_device_index(get(), &view.device.index), kAction);
  check_status(torch_get_const_data_ptr(get(), &view.data), "reach a tensor's data");
  view.sizes = sizes;
  view.strides = strides;
  view.type = element_type(dtype);
  view.device.type = name_of(device_type, kDeviceTypes, "unknown");
  return view;
}

void* Tensor::mutable_data() const {
  void* data = nullptr;
  check_status(torch_get_mutable_data_ptr(get(), &data), "reach a tensor's data");
  return data;
}

Tensor Allocator::allocate(const Shape& shape, int32_t code, int64_t width) const {
  const Shape strides = shape.contiguous_strides();
  const int64_t elements = shape.dims() == 0 ? 1 : shape[0] * strides[0];
  AtenTensorHandle handle = nullptr;
  if (aoti_torch_empty_strided(shape.dims(), shape.data(), strides.data(), code, device_type_,
                               device_index_, &handle) != AOTI_TORCH_SUCCESS) {
    const int64_t most = std::numeric_limits<int64_t>::max() / width;
    fail(op_, diagnose_(std::min(elements, most) * width, device_index_));
  }
  Tensor tensor(handle);
  const bool is_empty = std::count(shape.data(), shape.data() + shape.dims(), 0) > 0;
  if (prepare_ != nullptr && !is_empty) prepare_(tensor, elements * width);
  return tensor;
}

Tensor Allocator::empty(const Shape& shape, DType dtype) const {
  return allocate(shape, code_of(dtype), info(dtype).width);
}

Tensor Allocator::empty(const Shape& shape, const ElementType& type) const {
  return allocate(shape, type.code, type.width);
}

// The same memory as integers, with one more dim if an element has several. torch copies integers
// bit for bit, whereas it turns a bool into 0 or 1 and cannot copy some dtypes at all.
Tensor Allocator::as_words(const TensorView& tensor) const {
  const DType word = word_of(tensor.type);
  const int64_t words = tensor.type.width / info(word).width;
  Shape sizes = shape_of(tensor);
  Shape strides;
  for (int64_t dim = 0; dim < tensor.dims; ++dim) strides.push_back(tensor.strides[dim] * words);
  if (words > 1) {
    sizes.push_back(words);
    strides.push_back(1);
  }
  AtenTensorHandle handle = nullptr;
  check_status(aoti_torch_create_tensor_from_blob(const_cast<void*>(tensor.data), sizes.dims(),
                                                  sizes.data(), strides.data(), 0, code_of(word),
                                                  device_type_, device_index_, &handle),
               "copy a tensor");
  return Tensor(handle);
}

TensorView Allocator::contiguous(const TensorView& tensor, const Shape& shape) {
  check_output_size(op_, shape);
  const TensorView copy = copies_.emplace_back(empty(shape, tensor.type)).view();
  if (copy.numel() == 0) return copy;
  check_status(aoti_torch_copy_(as_words(copy).get(), as_words(tensor).get(), /*non_blocking=*/1),
               "copy a tensor");
  return copy;
}

}  // namespace selectops::ops
