#include "core/runtime/ort/worker.h"

#include "core/platform/installation.h"

namespace irscope {
namespace {

/// For Python to start and to import the package.
constexpr double kStartSeconds = 30;

ort::WireTensor toWire(const Tensor& tensor) {
  return {static_cast<int64_t>(tensor.dtype()),
          tensor.shape(),
          {reinterpret_cast<const char*>(tensor.bytes()), tensor.byteSize()}};
}

ort::WireValue toWire(const OrtWorker::NamedDatum& input) {
  ort::WireValue wire{.name = input.name, .kind = ort::WireValue::Kind::Tensor};
  if (input.datum.sequence) {
    wire.kind = ort::WireValue::Kind::Sequence;
    for (const Tensor& tensor : input.datum.sequence->tensors)
      wire.tensors.push_back(toWire(tensor));
  } else {
    wire.tensors.push_back(toWire(input.datum.tensor));
  }
  return wire;
}

/// Its tensors view the message.
Datum fromWire(const ort::WireValue& wire, const std::shared_ptr<const void>& memory) {
  std::vector<Tensor> tensors;
  tensors.reserve(wire.tensors.size());
  for (const ort::WireTensor& tensor : wire.tensors) {
    tensors.emplace_back(dtypeFromOnnx(tensor.dtype), tensor.shape, tensor.bytes.data(), memory);
  }
  if (wire.kind == ort::WireValue::Kind::Other) return {};
  if (wire.kind == ort::WireValue::Kind::Tensor) return {.tensor = tensors.at(0)};
  return {.sequence = Sequence{dtypeFromOnnx(wire.dtype), std::move(tensors)}};
}

std::vector<std::string> commandOf(const OrtWorker::Options& options) {
  if (!options.host.python.empty())
    return {options.host.python, workerPath("ort_driver.py"), cat(options.threads)};
  return {workerPath("irscope-ort"), cat(options.threads), options.isTimed ? "optimise" : "plain"};
}

std::string lastLineOf(std::string_view text) {
  constexpr size_t kLongest = 600;
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  return oneLine(std::string(text.substr(text.rfind('\n') + 1, kLongest)));
}

}  // namespace

OrtWorker::OrtWorker(Options options)
    : options_(std::move(options)),
      process_(commandOf(options_), Process::Output::Log, {"ORT_DISABLE_TELEMETRY=1"}) {}

bool OrtWorker::awaitAnswer(double patience, const Progress& progress) {
  using Clock = Process::Clock;
  if (patience <= 0) return process_.awaitAnswer(Clock::time_point::max(), progress);
  return process_.awaitAnswer(
      Clock::now() + std::chrono::milliseconds(static_cast<int64_t>(patience * 1000)), progress);
}

void OrtWorker::failOfSilence(double patience) {
  process_.stop();
  log_ = process_.takeLog();
  const std::string& python = options_.host.python;
  throw Timeout(cat(version_.empty() && !python.empty() ? cat(python, " did not load ONNX Runtime")
                                                        : "ONNX Runtime did not answer",
                    " within ", patience, " s, and was stopped",
                    options_.host.patienceSeconds > 0
                        ? "; --toolchain-option timeout=SECONDS allows longer"
                        : ""));
}

void OrtWorker::failOfDeath() {
  const std::string end = process_.stop(std::chrono::seconds(2));
  log_ = process_.takeLog();
  const std::string& python = options_.host.python;
  const std::string words = lastLineOf(log_);
  if (python.empty() || !version_.empty()) {
    // A line of its running commentary says nothing about the crash.
    const bool isTelling = !words.empty() && words.find("[I:onnxruntime") == std::string::npos;
    fail("ONNX Runtime crashed (", end, ')', isTelling ? ": " + words : "");
  }
  if (words.ends_with("No module named 'onnxruntime'"))
    fail(python, " has no package onnxruntime; install it with: ", python,
         " -m pip install onnxruntime");
  fail(python, " could not load ONNX Runtime (", end, ')',
       words.empty() ? "; is it a Python interpreter?" : ": " + words);
}

MessageReader OrtWorker::ask(MessageWriter& request, double patience, const Progress& progress) {
  if (!isAlive()) fail("ONNX Runtime is no longer running");
  std::optional<MessageReader> answer;
  if (request.send(process_.socket())) {
    if (!awaitAnswer(patience, progress)) failOfSilence(patience);
    answer = MessageReader::receive(process_.socket());
  }
  if (!answer) failOfDeath();
  log_ = process_.takeLog();
  if (const std::string_view refusal = answer->bytes(); !refusal.empty()) {
    const std::string said(refusal.substr(0, refusal.find_last_not_of(" \n") + 1));
    fail("ONNX Runtime says: ", oneLine(said));
  }
  return std::move(*answer);
}

const std::string& OrtWorker::version(const Progress& progress) {
  if (!version_.empty()) return version_;
  MessageWriter request;
  request.integer(static_cast<int64_t>(ort::Request::Version));
  const Host& host = options_.host;
  const double patience = host.isPatienceChosen ? host.patienceSeconds : kStartSeconds;
  return version_ = ask(request, patience, progress).bytes();
}

OrtWorker::Session OrtWorker::load(const Loading& loading, const Progress& progress) {
  version(progress);  // So that a failure to start is not taken for a crash on the model.
  MessageWriter request;
  request.integer(static_cast<int64_t>(ort::Request::Load));
  request.bytes(loading.path);
  request.bytes(loading.bytes);
  request.integer(static_cast<int64_t>(loading.level));
  request.integer(loading.logs ? 1 : 0);
  request.bytes(loading.savedPath);
  request.integer(std::ssize(loading.config));
  for (const auto& [key, value] : loading.config) {
    request.bytes(key);
    request.bytes(value);
  }
  return ask(request, options_.host.patienceSeconds, progress).integer();
}

OrtWorker::Outcome OrtWorker::run(Session session, std::span<const NamedDatum> inputs,
                                  const Progress& progress, int64_t count) {
  MessageWriter request;
  request.integer(static_cast<int64_t>(ort::Request::Run));
  request.integer(session);
  request.integer(count);
  request.integer(std::ssize(inputs));
  for (const NamedDatum& input : inputs) ort::write(request, toWire(input));

  MessageReader answer = ask(request, options_.host.patienceSeconds * count, progress);
  Outcome outcome{.milliseconds = std::vector<double>(count)};
  for (double& time : outcome.milliseconds) time = static_cast<double>(answer.integer()) / 1e6;
  outcome.outputs.resize(answer.integer());
  for (NamedDatum& output : outcome.outputs) {
    const ort::WireValue wire = ort::readValue(answer);
    output = {wire.name, fromWire(wire, answer.memory())};
  }
  return outcome;
}

}  // namespace irscope
