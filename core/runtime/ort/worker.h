#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/runtime/datum.h"
#include "core/runtime/ort/message.h"

namespace irscope {

/// ONNX Runtime in a process of its own. Each call throws an `Error` if ONNX Runtime refuses, or if
/// the process dies. Cancelling a call ends the process.
class OrtWorker {
 public:
  using Session = int64_t;

  struct NamedDatum {
    /// An input without one is the model's input at that position.
    std::string name;
    Datum datum;
  };

  struct Outcome {
    std::vector<NamedDatum> outputs;
    /// Of each run, as measured inside the worker.
    std::vector<double> milliseconds;
  };

  OrtWorker(int threads, bool optimise);
  OrtWorker(const OrtWorker&) = delete;
  OrtWorker& operator=(const OrtWorker&) = delete;
  ~OrtWorker();

  /// `folder` holds the model's external weights, if any.
  Session load(std::string_view model, const std::string& folder, const Progress& progress);
  Outcome run(Session session, std::span<const NamedDatum> inputs, const Progress& progress,
              int64_t count = 1);

  /// "1.24.2".
  std::string version();

  /// Once it is not, its sessions are gone too.
  bool isAlive() const { return process_ != 0; }
  int processId() const { return process_; }

 private:
  ort::MessageReader ask(ort::MessageWriter& request, const Progress& progress);
  void awaitAnswer(const Progress& progress);
  /// Gives the process's wait status.
  int stop();

  int process_ = 0;
  int socket_ = -1;
};

}  // namespace irscope
