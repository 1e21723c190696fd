#include "core/runtime/ort/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "core/compiler/support/files.h"

namespace irscope {
namespace {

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

std::string describeEnd(int status) {
  if (WIFSIGNALED(status)) return ::strsignal(WTERMSIG(status));
  return cat("exit status ", WEXITSTATUS(status));
}

}  // namespace

OrtWorker::OrtWorker(int threads, bool optimise) {
  std::string program = workerPath("irscope-ort");
  std::string threadCount = cat(threads);
  std::string mode = optimise ? "optimise" : "plain";
  const std::array<char*, 4> arguments{program.data(), threadCount.data(), mode.data(), nullptr};

  std::array<int, 2> sockets{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    fail("cannot start ", program, ": ", std::strerror(errno));
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, sockets[1], STDIN_FILENO);
  // Our standard output may be a JSON report.
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  const int cause =
      ::posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(sockets[1]);
  socket_ = sockets[0];
  if (cause != 0) {
    ::close(socket_);
    fail("cannot start ", program, ": ", std::strerror(cause));
  }
}

OrtWorker::~OrtWorker() {
  if (isAlive()) stop();
}

int OrtWorker::stop() {
  int status = 0;
  ::kill(process_, SIGKILL);
  TEMP_FAILURE_RETRY(::waitpid(process_, &status, 0));
  ::close(socket_);
  process_ = 0;
  return status;
}

void OrtWorker::awaitAnswer(const Progress& progress) {
  constexpr int kPatienceMilliseconds = 20;
  pollfd watched{.fd = socket_, .events = POLLIN};
  while (::poll(&watched, 1, kPatienceMilliseconds) <= 0) {
    if (!progress.isCancelled()) continue;
    stop();
    throw Cancelled();
  }
}

ort::MessageReader OrtWorker::ask(ort::MessageWriter& request, const Progress& progress) {
  if (!isAlive()) fail("ONNX Runtime is no longer running");
  std::optional<ort::MessageReader> answer;
  if (request.send(socket_)) {
    awaitAnswer(progress);
    answer = ort::MessageReader::receive(socket_);
  }
  if (!answer) fail("ONNX Runtime crashed (", describeEnd(stop()), ')');
  if (const std::string_view refusal = answer->bytes(); !refusal.empty()) {
    const std::string said(refusal.substr(0, refusal.find_last_not_of(" \n") + 1));
    fail("ONNX Runtime says: ", oneLine(said));
  }
  return std::move(*answer);
}

OrtWorker::Session OrtWorker::load(std::string_view model, const std::string& folder,
                                   const Progress& progress) {
  ort::MessageWriter request;
  request.integer(static_cast<int64_t>(ort::Request::Load));
  request.bytes(model);
  request.bytes(folder);
  return ask(request, progress).integer();
}

std::string OrtWorker::version() {
  ort::MessageWriter request;
  request.integer(static_cast<int64_t>(ort::Request::Version));
  return std::string(ask(request, Progress::none()).bytes());
}

OrtWorker::Outcome OrtWorker::run(Session session, std::span<const NamedDatum> inputs,
                                  const Progress& progress, int64_t count) {
  ort::MessageWriter request;
  request.integer(static_cast<int64_t>(ort::Request::Run));
  request.integer(session);
  request.integer(count);
  request.integer(std::ssize(inputs));
  for (const NamedDatum& input : inputs) request.value(toWire(input));

  ort::MessageReader answer = ask(request, progress);
  Outcome outcome{.milliseconds = std::vector<double>(count)};
  for (double& time : outcome.milliseconds) time = static_cast<double>(answer.integer()) / 1e6;
  outcome.outputs.resize(answer.integer());
  for (NamedDatum& output : outcome.outputs) {
    const ort::WireValue wire = answer.value();
    output = {wire.name, fromWire(wire, answer.memory())};
  }
  return outcome;
}

}  // namespace irscope
