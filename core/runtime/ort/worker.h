#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/platform/process.h"
#include "core/runtime/datum.h"
#include "core/runtime/ort/protocol.h"

namespace irscope {

/// ONNX Runtime in a process of its own. Each call throws an `Error` if ONNX Runtime refuses, if
/// the process dies, or if it runs out of patience. Cancelling a call ends the process.
class OrtWorker {
 public:
  using Session = int64_t;

  struct Options {
    Host host;
    /// 0 for ONNX Runtime's own choice.
    int threads = 0;
    /// Whether to spend memory and idle cores on speed, as a deployed session does.
    bool isTimed = false;
  };

  struct Loading {
    /// The model's file, or else its bytes.
    std::string path;
    std::string_view bytes;
    ort::Level level = ort::Level::Off;
    /// Whether `log` is to say what it did.
    bool logs = false;
    /// Where it is to write the model once it has optimised it; empty for nowhere.
    std::string savedPath;
    std::map<std::string, std::string> config;
  };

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

  explicit OrtWorker(Options options);

  Session load(const Loading& loading, const Progress& progress);
  Outcome run(Session session, std::span<const NamedDatum> inputs, const Progress& progress,
              int64_t count = 1);
  /// "1.24.2".
  const std::string& version(const Progress& progress = Progress::none());
  /// What it wrote during the last call, even one that failed.
  const std::string& log() const { return log_; }

  /// Once it is not, its sessions are gone too.
  bool isAlive() const { return !process_.isStopped(); }
  int processId() const { return process_.id(); }

 private:
  MessageReader ask(MessageWriter& request, double patience, const Progress& progress);
  bool awaitAnswer(double patience, const Progress& progress);
  [[noreturn]] void failOfSilence(double patience);
  [[noreturn]] void failOfDeath();

  Options options_;
  Process process_;
  std::string version_;
  std::string log_;
};

}  // namespace irscope
