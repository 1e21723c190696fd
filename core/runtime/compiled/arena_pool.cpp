#include "core/runtime/compiled/arena_pool.h"

#include <algorithm>

namespace irscope {
namespace {

/// Below this, an arena is not worth giving back.
constexpr int64_t kSmallBytes = 1 << 20;

bool isFree(const std::shared_ptr<Tensor>& arena) { return arena.use_count() == 1; }

}  // namespace

std::shared_ptr<Tensor> ArenaPool::take(int64_t bytes) {
  const auto size = [](const std::shared_ptr<Tensor>& arena) { return arena->size(); };
  const auto fitting =
      std::find_if(std::ranges::lower_bound(arenas_, bytes, {}, size), arenas_.end(), isFree);
  // A small segment's results may live long, and must not hold a large arena for that time.
  const bool isSmall = bytes < kSmallBytes;
  if (fitting != arenas_.end() && (!isSmall || size(*fitting) < kSmallBytes)) return *fitting;

  std::erase_if(arenas_, [&](const std::shared_ptr<Tensor>& arena) {
    return isFree(arena) && size(arena) < bytes && isSmall == (size(arena) < kSmallBytes);
  });
  return *arenas_.insert(std::ranges::lower_bound(arenas_, bytes, {}, size),
                         std::make_shared<Tensor>(DType::U8, Shape{bytes}));
}

}  // namespace irscope
