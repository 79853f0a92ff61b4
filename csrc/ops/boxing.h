// Adapts a plain function to the dispatcher's stack of boxed values.
//
// It stands in for TORCH_BOX, which allocates for every tensor and, in torch 2.10, leaks every
// string. A kernel owns its boxed arguments, so all of them are unboxed before anything can throw.
#pragma once

#include <torch/csrc/stable/library.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "ops/tensor.h"

namespace selectops::ops {

using Library = torch::stable::detail::StableLibrary;

// A `str` argument.
class String {
 public:
  explicit String(StringHandle handle) : handle_(handle) {}

  std::string_view view() const {
    const char* data = nullptr;
    size_t length = 0;
    check_status(torch_string_c_str(handle_.get(), &data), "read a string");
    check_status(torch_string_length(handle_.get(), &length), "read a string");
    return {data, length};
  }

 private:
  struct Deleter {
    void operator()(StringHandle handle) const { torch_delete_string(handle); }
  };

  std::unique_ptr<StringOpaque, Deleter> handle_;
};

struct ListDeleter {
  void operator()(StableListHandle handle) const { torch_delete_list(handle); }
};

// Owns a list, but not its items.
using List = std::unique_ptr<StableListOpaque, ListDeleter>;

// A `Tensor[]` argument.
class TensorList {
 public:
  TensorList() = default;
  explicit TensorList(StableListHandle handle) {
    const List list(handle);
    size_t size = 0;
    check_status(torch_list_size(handle, &size), "read a list");
    tensors_.reserve(size);
    for (size_t i = 0; i < size; ++i) {
      StableIValue item = 0;
      check_status(torch_list_get_item(handle, i, &item), "read a list");
      tensors_.emplace_back(torch::stable::detail::to<AtenTensorHandle>(item));
    }
  }

  std::vector<TensorView> view() const {
    std::vector<TensorView> views;
    views.reserve(tensors_.size());
    for (const Tensor& tensor : tensors_) views.push_back(tensor.view());
    return views;
  }

 private:
  std::vector<Tensor> tensors_;
};

// A `ScalarType` argument.
class ScalarType {
 public:
  explicit ScalarType(int32_t code) : code_(code) {}

  ElementType view() const { return element_type(code_); }

 private:
  int32_t code_;
};

template <class Argument>
auto view_of(const std::optional<Argument>& argument) {
  return argument ? std::optional(argument->view()) : std::nullopt;
}

using MaybeTensor = std::optional<Tensor>;
using MaybeType = std::optional<ScalarType>;
using TensorPair = std::pair<Tensor, Tensor>;
using TensorTriple = std::tuple<Tensor, Tensor, Tensor>;

namespace boxing {

// What torch puts on the stack for each kind of argument.
template <class Argument>
struct Raw {
  using Type = Argument;
};
template <>
struct Raw<Tensor> {
  using Type = AtenTensorHandle;
};
template <>
struct Raw<TensorList> {
  using Type = StableListHandle;
};
template <>
struct Raw<String> {
  using Type = StringHandle;
};
template <>
struct Raw<ScalarType> {
  using Type = int32_t;
};
template <class Argument>
struct Raw<std::optional<Argument>> {
  using Type = std::optional<typename Raw<Argument>::Type>;
};

template <class Argument>
Argument unbox(StableIValue value) {
  return Argument(torch::stable::detail::to<typename Raw<Argument>::Type>(value));
}

inline void box(Tensor result, StableIValue* stack) {
  stack[0] = torch::stable::detail::from(result.release());
}

inline void box(std::vector<Tensor> results, StableIValue* stack) {
  StableListHandle handle = nullptr;
  check_status(torch_new_list_reserve_size(results.size(), &handle), "make a list");
  List list(handle);
  for (Tensor& result : results) {
    check_status(torch_list_push_back(handle, torch::stable::detail::from(result.release())),
                 "make a list");
  }
  stack[0] = torch::stable::detail::from(list.release());
}

// Only boxing a list can fail, so the second goes first.
template <class Second>
void box(std::pair<Tensor, Second> results, StableIValue* stack) {
  box(std::move(results.second), stack + 1);
  box(std::move(results.first), stack);
}

// A list is always the second result.
template <class Second, class... Rest>
void box(std::tuple<Tensor, Second, Rest...> results, StableIValue* stack) {
  std::apply(
      [stack](Tensor& first, Second& second, Rest&... rest) {
        box(std::pair(std::move(first), std::move(second)), stack);
        StableIValue* next = stack + 2;
        (box(std::move(rest), next++), ...);
      },
      results);
}

template <class Result, class... Parameters, size_t... Index>
void call(Result (*function)(Parameters...), StableIValue* stack,
          std::index_sequence<Index...> /*indices*/) {
  box(function(unbox<std::decay_t<Parameters>>(stack[Index])...), stack);
}

template <class Result, class... Parameters>
void call(Result (*function)(Parameters...), StableIValue* stack) {
  call(function, stack, std::index_sequence_for<Parameters...>{});
}

}  // namespace boxing

// The parameters of `Function` must mirror the op's schema.
template <auto Function>
void boxed(StableIValue* stack, uint64_t /*arguments*/, uint64_t /*results*/) {
  boxing::call(Function, stack);
}

}  // namespace selectops::ops
