#pragma once

#include <cstdint>
#include <ctime>

namespace irscope {

/// Starts when it is made.
class Stopwatch {
 public:
  double milliseconds() const { return static_cast<double>(nanoseconds()) / 1e6; }
  int64_t nanoseconds() const { return now() - start_; }

 private:
  // Not <chrono>, which brings <format> with it.
  static int64_t now() {
    timespec time{};
    ::clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }

  int64_t start_ = now();
};

}  // namespace irscope
