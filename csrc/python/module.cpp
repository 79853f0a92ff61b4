// torch_selectops._native: what exists, what would run, and how it was built.
//
// It never sees a tensor, only descriptions of them, so it does not depend on torch's version.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/topk_plan.h"
#include "cpu/topk/plan.h"
#include "ops/checks/checks.h"
#include "ops/checks/topk.h"

namespace py = pybind11;

namespace selectops::ops {
namespace {

// The plan of a call that runs nothing.
constexpr const char* kNoWork = "none: scratch_bytes=0";

ElementType named_type(const std::string& name) {
  for (size_t i = 0; i < std::size(kDTypes); ++i) {
    if (name == kDTypes[i].name) return {kDTypes[i].name, static_cast<DType>(i)};
  }
  return {name.c_str(), std::nullopt};
}

struct TensorSpec {
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  std::string dtype;
  std::string device;
  std::string layout;

  TensorView view() const {
    if (sizes.size() != strides.size()) throw py::value_error("each size needs one stride");
    TensorView view;
    view.dims = static_cast<int64_t>(sizes.size());
    view.sizes = sizes.data();
    view.strides = strides.data();
    view.type = named_type(dtype);
    view.device.type = device.c_str();
    view.other_layout = layout == "strided" ? nullptr : layout.c_str();
    view.data = this;  // never read, but null would mean that the tensor is absent
    return view;
  }
};

// Describes the copy that the op would make.
class ImaginedCopier final : public Copier {
 public:
  TensorView contiguous(const TensorView& tensor, const Shape& shape) override {
    TensorView copy = tensor;
    copy.dims = shape.dims();
    copy.sizes = shapes_.emplace_back(shape).data();
    copy.strides = shapes_.emplace_back(shape.contiguous_strides()).data();
    return copy;
  }

 private:
  std::deque<Shape> shapes_;
};

// The arguments of `topk`.
struct TopkSpec {
  TensorSpec self;
  int64_t k;
  int64_t dim;
  bool largest;
  bool sorted;
  std::optional<TensorSpec> lengths;
  std::optional<TensorSpec> ids;
  std::optional<std::string> index_dtype;
  std::optional<std::string> algorithm;

  // Empty when there is nothing to compute.
  std::optional<TopkProblem> problem() const {
    TopkArguments arguments;
    arguments.goal = largest ? Goal::Largest : Goal::Smallest;
    arguments.self = self.view();
    arguments.k = k;
    arguments.dim = dim;
    arguments.sorted = sorted;
    if (lengths) arguments.lengths = lengths->view();
    if (ids) arguments.ids = ids->view();
    if (index_dtype) arguments.index_dtype = named_type(*index_dtype);

    TopkCall call = check_topk(arguments);
    if (call.is_empty()) return std::nullopt;
    ImaginedCopier copier;
    lay_out(call, arguments, copier);
    return call.problem;
  }
};

std::string explain_cpu(const TopkSpec& spec, int threads) {
  const auto problem = spec.problem();
  const auto forced =
      check_algorithm<cpu::TopkAlgorithm>("topk", spec.algorithm, cpu::kTopkAlgorithmNames);
  return problem ? cpu::describe(cpu::plan_topk(*problem, threads, forced)) : kNoWork;
}

std::string explain_cuda(const TopkSpec& spec, const DeviceLimits& limits) {
  const auto problem = spec.problem();
  const auto forced = check_algorithm<TopkAlgorithm>("topk", spec.algorithm, kTopkAlgorithmNames);
  return problem ? describe(checked_cuda_plan("topk", *problem, limits, forced)) : kNoWork;
}

py::dict algorithms() {
  return py::dict(py::arg("cpu") = cpu::kTopkAlgorithmNames, py::arg("cuda") = kTopkAlgorithmNames);
}

py::dict build_info() {
#ifdef __clang__
  const char* compiler = "clang " __clang_version__;
#else
  const char* compiler = "gcc " __VERSION__;
#endif
  return py::dict(py::arg("compiler") = compiler,
                  py::arg("torch_headers") = SELECTOPS_TORCH_HEADERS,
                  py::arg("torch_abi") = SELECTOPS_TORCH_ABI);
}

void define(py::module_& module) {
  using Sizes = std::vector<int64_t>;
  using MaybeSpec = std::optional<TensorSpec>;
  using MaybeName = std::optional<std::string>;
  py::class_<TensorSpec>(module, "TensorSpec")
      .def(py::init<Sizes, Sizes, std::string, std::string, std::string>());
  py::class_<TopkSpec>(module, "TopkSpec")
      .def(py::init<TensorSpec, int64_t, int64_t, bool, bool, MaybeSpec, MaybeSpec, MaybeName,
                    MaybeName>());
  py::class_<DeviceLimits>(module, "DeviceLimits")
      .def(py::init<>())
      .def_readwrite("multiprocessors", &DeviceLimits::multiprocessors)
      .def_readwrite("shared_bytes_per_block", &DeviceLimits::shared_bytes_per_block);
  module.def("explain_cpu", &explain_cpu);
  module.def("explain_cuda", &explain_cuda);
  module.def("algorithms", &algorithms);
  module.def("build_info", &build_info);
}

}  // namespace
}  // namespace selectops::ops

PYBIND11_MODULE(_native, module) {
  selectops::ops::define(module);
}
