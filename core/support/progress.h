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
  /// For a part of `outer`'s work: it is cancelled with `outer`, but reports only to `listener`.
  Progress(const Progress& outer, Listener listener)
      : listener_(std::move(listener)), outer_(&outer) {}

  /// For callers that neither watch nor cancel.
  static const Progress& none() {
    static const Progress progress;
    return progress;
  }

  /// May be called from any thread.
  void cancel() { cancelled_ = true; }
  bool isCancelled() const { return cancelled_ || (outer_ != nullptr && outer_->isCancelled()); }

  void throwIfCancelled() const {
    if (isCancelled()) throw Cancelled();
  }

  void report(double fraction, std::string_view activity) const {
    throwIfCancelled();
    if (listener_) listener_(fraction, activity);
  }

 private:
  Listener listener_;
  const Progress* outer_ = nullptr;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace irscope
