#pragma once

#include "views/common/snapshot.h"

namespace irscope {

/// The places that the user has been to in one timeline, for Back and Forward.
class Visits {
 public:
  /// Drops the way forward, unless that is where the user already is.
  void arriveAt(Place place);
  /// -1 is back, 1 forward.
  bool canGo(int direction) const { return current_ + direction < places_.size(); }
  const Place& go(int direction) { return places_[current_ += direction]; }

 private:
  std::vector<Place> places_;
  size_t current_ = 0;
};

}  // namespace irscope
