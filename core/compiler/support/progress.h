#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <string_view>

namespace irscope {

/// Unwinds a job that was cancelled. Not an `Error`: nobody is told.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

/// How slow work tells how far it is, and learns that it is no longer wanted.
class Progress {
 public:
  /// Called on the working thread.
  using Listener = std::function<void(double fraction, std::string_view activity)>;

  Progress() = default;
  explicit Progress(Listener listener) : listener_(std::move(listener)) {}

  /// For callers that neither watch nor cancel.
  static const Progress& none() {
    static const Progress progress;
    return progress;
  }

  /// May be called from any thread.
  void cancel() { cancelled_ = true; }
  bool isCancelled() const { return cancelled_; }

  void throwIfCancelled() const {
    if (cancelled_) throw Cancelled();
  }

  void report(double fraction, std::string_view activity) const {
    throwIfCancelled();
    if (listener_) listener_(fraction, activity);
  }

 private:
  Listener listener_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace irscope
