// irscope-ort THREADS optimise|plain: serves the requests of protocol.h on its standard input,
// which is a socket, until that closes.

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <cstdio>
#include <map>

#include "core/runtime/ort/protocol.h"
#include "core/support/stopwatch.h"

namespace irscope::ort {
namespace {

Ort::Value fromWire(const WireTensor& tensor) {
  static const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor(memory, const_cast<char*>(tensor.bytes.data()),
                                  tensor.bytes.size(), tensor.shape.data(), tensor.shape.size(),
                                  static_cast<ONNXTensorElementDataType>(tensor.dtype));
}

Ort::Value fromWire(const WireValue& value) {
  if (value.kind == WireValue::Kind::Tensor) return fromWire(value.tensors.at(0));
  std::vector<Ort::Value> elements;
  elements.reserve(value.tensors.size());
  for (const WireTensor& tensor : value.tensors) elements.push_back(fromWire(tensor));
  return Ort::Value::CreateSequence(elements);
}

WireTensor toWire(const Ort::Value& tensor) {
  const auto info = tensor.GetTensorTypeAndShapeInfo();
  return {info.GetElementType(),
          info.GetShape(),
          {static_cast<const char*>(tensor.GetTensorRawData()), tensor.GetTensorSizeInBytes()}};
}

/// That of a tensor, or of the tensors of a sequence; undefined for anything else.
ONNXTensorElementDataType elementTypeOf(const Ort::Value& value) {
  if (value == nullptr || !value.HasValue()) return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  const Ort::TypeInfo type = value.GetTypeInfo();
  if (type.GetONNXType() == ONNX_TYPE_TENSOR)
    return type.GetTensorTypeAndShapeInfo().GetElementType();
  if (type.GetONNXType() == ONNX_TYPE_SEQUENCE) {
    const Ort::TypeInfo element = type.GetSequenceTypeInfo().GetSequenceElementType();
    if (element.GetONNXType() == ONNX_TYPE_TENSOR) {
      return element.GetTensorTypeAndShapeInfo().GetElementType();
    }
  }
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
}

/// Takes the value, so that its memory is free again once it is in the message.
void writeValue(MessageWriter& answer, const std::string& name, Ort::Value value) {
  WireValue wire{.name = name, .dtype = elementTypeOf(value)};
  std::vector<Ort::Value> elements;
  if (wire.dtype == ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED ||
      wire.dtype == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
    wire.kind = WireValue::Kind::Other;
  } else if (value.IsTensor()) {
    wire.kind = WireValue::Kind::Tensor;
    elements.push_back(std::move(value));
  } else {
    wire.kind = WireValue::Kind::Sequence;
    for (size_t i = 0; i < value.GetCount(); ++i) {
      elements.push_back(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()));
    }
  }
  for (const Ort::Value& element : elements) wire.tensors.push_back(toWire(element));
  write(answer, wire);
}

std::vector<const char*> pointersTo(const std::vector<std::string>& names) {
  std::vector<const char*> pointers;
  pointers.reserve(names.size());
  for (const std::string& name : names) pointers.push_back(name.c_str());
  return pointers;
}

class Server {
 public:
  Server(int threads, bool optimise) : optimise_(optimise) {
    // One pool for all sessions. It spins only when speed is the point: otherwise it would take the
    // cores from the engine that is waiting for the answer.
    Ort::ThreadingOptions pool;
    pool.SetGlobalIntraOpNumThreads(threads).SetGlobalInterOpNumThreads(1);
    pool.SetGlobalSpinControl(optimise ? 1 : 0);
    environment_ = Ort::Env(pool, ORT_LOGGING_LEVEL_FATAL, "irscope");
  }

  void serve(MessageReader& request, MessageWriter& answer) {
    answer.bytes("");
    const auto kind = static_cast<Request>(request.integer());
    if (kind == Request::Load) load(request, answer);
    if (kind == Request::Version) answer.bytes(Ort::GetVersionString());
    if (kind == Request::Run) run(request, answer);
  }

 private:
  void load(MessageReader& request, MessageWriter& answer) {
    const std::string path(request.bytes());
    const std::string_view model = request.bytes();
    const auto level = static_cast<GraphOptimizationLevel>(request.integer());
    const bool logs = request.integer() != 0;
    const std::string saved(request.bytes());
    Ort::SessionOptions options;
    options.DisablePerSessionThreads().SetGraphOptimizationLevel(level);
    options.SetLogSeverityLevel(logs ? ORT_LOGGING_LEVEL_INFO : ORT_LOGGING_LEVEL_FATAL);
    if (!optimise_) options.DisableCpuMemArena().DisableMemPattern();
    if (!saved.empty()) options.SetOptimizedModelFilePath(saved.c_str());
    for (int64_t count = request.integer(); count > 0; --count) {
      const std::string key(request.bytes());
      options.AddConfigEntry(key.c_str(), std::string(request.bytes()).c_str());
    }
    sessions_.emplace(++lastSession_,
                      path.empty() ? Ort::Session(environment_, model.data(), model.size(), options)
                                   : Ort::Session(environment_, path.c_str(), options));
    answer.integer(lastSession_);
  }

  void run(MessageReader& request, MessageWriter& answer) {
    Ort::Session& session = sessions_.at(request.integer());
    const int64_t runs = request.integer();
    std::vector<std::string> inputNames = session.GetInputNames();
    std::vector<Ort::Value> inputs;
    inputNames.resize(request.integer());
    for (std::string& name : inputNames) {
      const WireValue input = readValue(request);
      if (!input.name.empty()) name = input.name;
      inputs.push_back(fromWire(input));
    }
    const std::vector<std::string> outputNames = session.GetOutputNames();
    const auto in = pointersTo(inputNames);
    const auto out = pointersTo(outputNames);

    std::vector<Ort::Value> outputs;
    for (int64_t i = 0; i < runs; ++i) {
      outputs.clear();
      const Stopwatch stopwatch;
      outputs = session.Run(Ort::RunOptions{nullptr}, in.data(), inputs.data(), in.size(),
                            out.data(), out.size());
      answer.integer(stopwatch.nanoseconds());
    }
    answer.integer(std::ssize(outputs));
    for (size_t i = 0; i < outputs.size(); ++i)
      writeValue(answer, outputNames[i], std::move(outputs[i]));
  }

  bool optimise_;
  Ort::Env environment_{nullptr};
  std::map<int64_t, Ort::Session> sessions_;
  int64_t lastSession_ = 0;
};

void serveUntilClosed(Server& server) {
  constexpr int kStandardInput = 0;
  while (auto request = MessageReader::receive(kStandardInput)) {
    try {
      MessageWriter answer;
      server.serve(*request, answer);
      answer.send(kStandardInput);
    } catch (const std::exception& error) {
      MessageWriter refusal;
      refusal.bytes(*error.what() == '\0' ? "it gave no reason" : error.what());
      refusal.send(kStandardInput);
    }
  }
}

}  // namespace
}  // namespace irscope::ort

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("this program is started by irscope");
    irscope::ort::Server server(std::stoi(argv[1]), std::string_view(argv[2]) == "optimise");
    irscope::ort::serveUntilClosed(server);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "irscope-ort: %s\n", error.what());
    return 2;
  }
}
