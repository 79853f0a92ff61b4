// Runs the TorchScript model of save_model.py, with no Python in the process.
//
// Nothing here names torch_selectops: linking its library registers the ops.

#include <ATen/ops/tensor.h>
#include <c10/core/InferenceMode.h>
#include <torch/csrc/jit/serialization/import.h>

#include <exception>
#include <iostream>
#include <string>
#include <vector>

namespace {

void print_nearest(const std::string& path, c10::Device device, const std::vector<float>& query) {
  const c10::InferenceMode no_gradients;
  auto model = torch::jit::load(path, device);
  const auto best = model.forward({at::tensor(query).to(device)}).toTuple();
  const auto scores = best->elements()[0].toTensor().cpu();
  const auto documents = best->elements()[1].toTensor().cpu();
  for (int64_t place = 0; place < scores.size(0); ++place) {
    std::cout << documents[place].item<int64_t>() << ' ' << scores[place].item<float>() << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    std::cerr << "usage: search MODEL cpu|cuda NUMBER...\n";
    return 2;
  }
  try {
    std::vector<float> query;
    for (int word = 3; word < argc; ++word) {
      query.push_back(std::stof(argv[word]));
    }
    print_nearest(argv[1], c10::Device(argv[2]), query);
  } catch (const std::exception& error) {
    std::cerr << "search: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
