#pragma once

#include <functional>
#include <memory>
#include <mutex>

namespace irscope {

/// A value that is made once, by the first thread to need it. Asking whether it is there never
/// waits for that work. If making it throws, the next caller tries again.
template <typename T>
class Lazy {
 public:
  std::shared_ptr<const T> computed() const {
    const std::lock_guard lock(resultMutex_);
    return value_;
  }

  std::shared_ptr<const T> compute(const std::function<T()>& make) {
    if (auto value = computed()) return value;
    const std::lock_guard working(workMutex_);
    if (auto value = computed()) return value;
    auto value = std::make_shared<const T>(make());
    const std::lock_guard lock(resultMutex_);
    return value_ = std::move(value);
  }

 private:
  std::mutex workMutex_;
  mutable std::mutex resultMutex_;
  std::shared_ptr<const T> value_;
};

}  // namespace irscope
