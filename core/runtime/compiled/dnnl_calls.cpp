#include "core/runtime/compiled/dnnl_calls.h"

#include <omp.h>

#include <cstring>
#include <map>
#include <mutex>

#include "core/platform/memory.h"

namespace irscope {
namespace {

struct PackedRegister {
  std::mutex mutex;
  std::multimap<const std::byte*, std::weak_ptr<PackedWeights>> bySource;
};

PackedRegister& packedRegister() {
  static PackedRegister all;
  return all;
}

/// Where each index along an axis puts an element. The offsets of the axes add up.
Shape offsetsAlong(const Desc& desc, int axis) {
  const Shape blocks = desc.get_inner_blks();
  const Shape axes = desc.get_inner_idxs();
  const int64_t outerStride = desc.get_strides()[axis];
  Shape offsets(desc.get_dims()[axis]);
  for (int64_t index = 0; int64_t& offset : offsets) {
    int64_t rest = index++;
    int64_t stride = 1;
    for (size_t block = blocks.size(); block-- > 0; stride *= blocks[block]) {
      if (axes[block] != axis) continue;
      offset += rest % blocks[block] * stride;
      rest /= blocks[block];
    }
    offset += rest * outerStride;
  }
  return offsets;
}

/// Unless the processor computes in f16, oneDNN takes thirty times as long over this.
void packHalves(const Tensor& matrix, const Desc& given, const dnnl::memory& target) {
  const Desc wanted = target.get_desc();
  const Shape rows = offsetsAlong(wanted, 0);
  const Shape columns = offsetsAlong(wanted, 1);
  const Shape strides = given.get_strides();
  auto* to = static_cast<std::byte*>(target.get_data_handle());
  std::fill_n(to, wanted.get_size(), std::byte());
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::byte* from = matrix.bytes() + 2 * row * strides[0];
    for (const int64_t column : columns) {
      std::memcpy(to + 2 * (rows[row] + column), from, 2);
      from += 2 * strides[1];
    }
  }
}

void pack(const Tensor& weights, const Desc& given, dnnl::memory target) {
  if (weights.dtype() == DType::F16) return packHalves(weights, given, target);
  dnnl::memory source(given, cpuEngine(), const_cast<std::byte*>(weights.bytes()));
  // A team of threads would only wait for the one that LLVM is using meanwhile.
  constexpr int64_t kWorthThreads = 1 << 20;
  const ThreadLimit limit(weights.size() < kWorthThreads ? 1 : omp_get_max_threads());
  dnnl::stream stream(cpuEngine());
  dnnl::reorder(source, target).execute(stream, source, target);
  stream.wait();
}

}  // namespace

dnnl::memory::data_type typeOf(DType dtype) {
  using enum dnnl::memory::data_type;
  if (dtype == DType::U8) return u8;
  if (dtype == DType::I8) return s8;
  if (dtype == DType::F16) return f16;
  return dtype == DType::I32 ? s32 : f32;
}

bool mayUse(dnnl::cpu_isa isa) {
  const auto wanted = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & wanted) == wanted;
}

ThreadLimit::ThreadLimit(int threads) : before_(omp_get_max_threads()) {
  omp_set_num_threads(threads);
}
ThreadLimit::~ThreadLimit() { omp_set_num_threads(before_); }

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
  // A product with one row is bound by how fast it reads these.
  preferHugePages(result->memory.get_data_handle(), wanted.get_size(), 0);
  pack(weights, given, result->memory);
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
