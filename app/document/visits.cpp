#include "app/document/visits.h"

namespace irscope {
namespace {

constexpr size_t kMaxVisits = 500;

}  // namespace

void Visits::arriveAt(Place place) {
  if (!places_.empty()) {
    const Place& here = places_[current_];
    if (here.stage == place.stage && here.rewrites == place.rewrites && here.node == place.node)
      return;
    places_.resize(current_ + 1);
  }
  place.module = nullptr;  // Or every stage of a log that was looked at would stay in memory.
  places_.push_back(std::move(place));
  if (places_.size() > kMaxVisits) places_.erase(places_.begin());
  current_ = places_.size() - 1;
}

}  // namespace irscope
