#pragma once

#include "core/compiler/timeline/place.h"
#include "core/session/workspace.h"

namespace irscope {

/// A request to open something, which may be under way already.
class Opening {
 public:
  explicit Opening(OpenRequest request)
      : request_(std::make_shared<const OpenRequest>(std::move(request))) {}
  /// Starts on another thread, so that the file is read while the window is built.
  static Opening begin(OpenRequest request);

  const std::shared_ptr<const OpenRequest>& request() const { return request_; }
  /// Gives where the user starts. Only once.
  Place finish(const Progress& progress) const;

 private:
  struct Early;

  std::shared_ptr<const OpenRequest> request_;
  std::shared_ptr<Early> early_;
};

}  // namespace irscope
