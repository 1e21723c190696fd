#pragma once

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "core/support/progress.h"

namespace irscope {

/// A worker program: the one way in which irscope starts another process. It is killed with this
/// object, and when irscope ends for any reason.
class Process {
 public:
  using Clock = std::chrono::steady_clock;

  /// What the worker's standard output is. Its standard input is always `socket()`.
  enum class Output : uint8_t { Socket, Log };

  /// A program without a slash is looked for on the PATH. `environment` holds "NAME=VALUE"s to add
  /// to ours. Throws an `Error` that names the program and the cause.
  Process(std::vector<std::string> command, Output output,
          const std::vector<std::string>& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int socket() const { return socket_; }
  int id() const { return id_; }
  bool isStopped() const { return id_ == 0; }

  /// Waits until the socket has data or is closed; false if the deadline came first. A cancelled
  /// `progress` stops the process.
  bool awaitAnswer(Clock::time_point deadline, const Progress& progress);
  /// Sends `request`, and gives the next line without its end. Empty if the worker died or was
  /// late.
  std::string askForLine(std::string_view request, Clock::time_point deadline,
                         const Progress& progress);

  /// What it has written to its standard error since the last call.
  std::string takeLog();
  /// Kills it unless it is ending by itself, and says how it ended: "Segmentation fault", "exit
  /// status 2".
  std::string stop(std::chrono::milliseconds grace = {});

 private:
  bool await(int events, Clock::time_point deadline, const Progress& progress);

  int id_ = 0;
  int socket_ = -1;
  int log_ = -1;
  size_t logTaken_ = 0;
  /// Linux ties a child's life to the thread that started it, so that thread waits for its end.
  std::thread parent_;
};

}  // namespace irscope
