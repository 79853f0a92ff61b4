// Tensors through torch's stable C interface: ownership, description, allocation and copies.
#pragma once

#include <torch/csrc/stable/c/shim.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "ops/checks/tensor_view.h"

namespace selectops::ops {

// Throws when a call into torch has failed. torch logs the cause, and returns only a code.
void check_status(AOTITorchError status, const char* action);

// From the code that the stable interface gives a dtype.
ElementType element_type(int32_t code);

// The sole owner of a handle. torch::stable::Tensor shares one, at a heap allocation apiece.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(AtenTensorHandle handle) : handle_(handle) {}

  AtenTensorHandle get() const { return handle_.get(); }
  AtenTensorHandle release() { return handle_.release(); }

  TensorView view() const;
  void* mutable_data() const;

 private:
  struct Deleter {
    void operator()(AtenTensorHandle handle) const { aoti_torch_delete_tensor_object(handle); }
  };

  std::unique_ptr<AtenTensorOpaque, Deleter> handle_;
};

// Makes the tensors of one call, on one device, with torch's allocator.
class Allocator final : public Copier {
 public:
  // Words a failure to allocate `bytes`. Each device has its own way to learn the cause.
  using Diagnosis = std::string (*)(int64_t bytes, int device_index);

  // Sees each new tensor before anything is written to it.
  using Preparation = void (*)(const Tensor& tensor, int64_t bytes);

  Allocator(const char* op, int32_t device_type, int32_t device_index, Diagnosis diagnose,
            Preparation prepare = nullptr)
      : op_(op),
        device_type_(device_type),
        device_index_(device_index),
        diagnose_(diagnose),
        prepare_(prepare) {}

  Tensor empty(const Shape& shape, DType dtype) const;
  Tensor empty(const Shape& shape, const ElementType& type) const;
  Tensor bytes(int64_t count) const { return empty(Shape(&count, 1), DType::UInt8); }

  TensorView contiguous(const TensorView& tensor, const Shape& shape) override;

 private:
  Tensor allocate(const Shape& shape, int32_t code, int64_t width) const;
  Tensor as_words(const TensorView& tensor) const;

  const char* op_;
  int32_t device_type_;
  int32_t device_index_;
  Diagnosis diagnose_;
  Preparation prepare_;
  std::vector<Tensor> copies_;
};

}  // namespace selectops::ops
