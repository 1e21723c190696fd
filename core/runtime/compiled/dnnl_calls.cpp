#include "core/runtime/compiled/dnnl_calls.h"

#include <omp.h>

#include <map>
#include <mutex>

namespace irscope {
namespace {

class ThreadLimit {
 public:
  explicit ThreadLimit(int threads) { omp_set_num_threads(threads); }
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

struct PackedRegister {
  std::mutex mutex;
  std::multimap<const std::byte*, std::weak_ptr<PackedWeights>> bySource;
};

PackedRegister& packedRegister() {
  static PackedRegister all;
  return all;
}

dnnl::memory::data_type typeOf(DType dtype) {
  using enum dnnl::memory::data_type;
  if (dtype == DType::U8) return u8;
  if (dtype == DType::I8) return s8;
  return dtype == DType::I32 ? s32 : f32;
}

}  // namespace

const dnnl::engine& cpuEngine() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

std::shared_ptr<PackedWeights> packed(const Tensor& weights, const Desc& given,
                                      const Desc& wanted) {
  auto& [mutex, bySource] = packedRegister();
  const std::scoped_lock lock(mutex);
  std::erase_if(bySource, [](const auto& entry) { return entry.second.expired(); });
  for (auto [entry, end] = bySource.equal_range(weights.bytes()); entry != end; ++entry) {
    auto known = entry->second.lock();
    if (known && known->sourceOrder == given && known->memory.get_desc() == wanted) return known;
  }
  auto result = std::make_shared<PackedWeights>(weights, given, dnnl::memory(wanted, cpuEngine()));
  dnnl::memory source(given, cpuEngine(), const_cast<std::byte*>(weights.bytes()));
  // A team of threads would only wait for the one that LLVM is using meanwhile.
  constexpr int64_t kWorthThreads = 1 << 20;
  const ThreadLimit limit(weights.size() < kWorthThreads ? 1 : omp_get_max_threads());
  dnnl::stream stream(cpuEngine());
  dnnl::reorder(source, result->memory).execute(stream, source, result->memory);
  stream.wait();
  bySource.emplace(weights.bytes(), result);
  return result;
}

void forgetPacked(const Tensor& weights) {
  auto& [mutex, bySource] = packedRegister();
  const std::scoped_lock lock(mutex);
  const auto [begin, end] = bySource.equal_range(weights.bytes());
  for (auto entry = begin; entry != end; ++entry)
    if (const auto known = entry->second.lock()) known->source = {};
  bySource.erase(begin, end);
}

Desc dense(const Shape& shape, MemoryLayout layout, DType dtype) {
  return {shape, typeOf(dtype), stridesOf(shape, layout)};
}

Desc anyOrder(const Shape& shape, DType dtype) {
  return {shape, typeOf(dtype), dnnl::memory::format_tag::any};
}

Shape gapsOf(Shape dilations) {
  for (int64_t& dilation : dilations) --dilation;
  return dilations;
}

Desc filterOf(const kernel::Convolution& spec, Shape shape, DType dtype) {
  const size_t first = spec.groups > 1 ? 1 : 0;
  shape[0] /= spec.groups;
  shape.insert(shape.begin(), first, spec.groups);
  Shape strides = stridesOf(shape, MemoryLayout::RowMajor);
  if (spec.isTransposed) {
    std::swap(shape[first], shape[first + 1]);
    std::swap(strides[first], strides[first + 1]);
  }
  return {shape, typeOf(dtype), strides};
}

dnnl::primitive_attr sharedScratchpad() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

}  // namespace irscope
