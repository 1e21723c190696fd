// ort_probe LIBRARY MODEL THREADS REPEAT [NAME ONNX_TYPE 1x3x8x8 RAW_FILE]...
//
// Runs a model on that build of ONNX Runtime at full optimisation, as a C++ program of a user's
// would, and prints the median of the runs after the first. It links nothing of ours, so that the
// process's memory is ONNX Runtime's own.

#define ORT_API_MANUAL_INIT
#include <dlfcn.h>
#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

void loadRuntime(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(path + " does not load");
  const auto base = reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(library, "OrtGetApiBase"));
  Ort::InitApi(base()->GetApi(ORT_API_VERSION));
}

Ort::Value readInput(const std::string& type, const std::string& sizes, const std::string& path) {
  std::vector<int64_t> shape;
  std::istringstream words(sizes);
  for (std::string size; std::getline(words, size, 'x');) shape.push_back(std::stoll(size));
  Ort::Value value =
      Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size(),
                               static_cast<ONNXTensorElementDataType>(std::stoi(type)));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(value.GetTensorMutableData<char>(),
                 static_cast<std::streamsize>(value.GetTensorSizeInBytes()))) {
    throw std::runtime_error(path + " is too short");
  }
  return value;
}

void measure(const std::vector<std::string>& arguments) {
  loadRuntime(arguments.at(0));
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(std::stoi(arguments.at(2)));
  Ort::Session session(environment, arguments.at(1).c_str(), options);

  std::vector<const char*> inputNames;
  std::vector<Ort::Value> inputs;
  for (size_t i = 4; i < arguments.size(); i += 4) {
    inputNames.push_back(arguments[i].c_str());
    inputs.push_back(readInput(arguments.at(i + 1), arguments.at(i + 2), arguments.at(i + 3)));
  }
  const std::vector<std::string> outputs = session.GetOutputNames();
  std::vector<const char*> outputNames(outputs.size());
  std::ranges::transform(outputs, outputNames.begin(), &std::string::c_str);

  const auto time = [&] {
    const auto start = std::chrono::steady_clock::now();
    session.Run({}, inputNames.data(), inputs.data(), inputs.size(), outputNames.data(),
                outputNames.size());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  time();
  std::vector<double> times(std::stoi(arguments.at(3)));
  std::ranges::generate(times, time);
  std::ranges::sort(times);
  std::cout << R"({"median_ms": )" << times.at(times.size() / 2) << "}\n";
}

}  // namespace

int main(int count, char** words) {
  try {
    measure({words + 1, words + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "ort_probe: " << error.what() << '\n';
    return 1;
  }
}
