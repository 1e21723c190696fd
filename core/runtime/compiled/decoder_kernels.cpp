#include "core/runtime/compiled/decoder_kernels.h"

#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/support/error.h"

namespace irscope {
namespace {

/// A kernel's operands and results in one run. Those that were left out are null.
struct Operands {
  const KernelPlan& plan;
  const Kernel& kernel;
  Addresses addresses;

  const Shape& shape(size_t place) const { return plan.buffers[kernel.inputs[place]].shape; }
  const float* in(size_t place) const { return at(kernel.inputs, place); }
  float* out(size_t place) const { return at(kernel.outputs, place); }
  float* at(const std::vector<BufferId>& buffers, size_t place) const {
    return place < buffers.size() && buffers[place] != kNoBuffer
               ? reinterpret_cast<float*>(addresses[buffers[place]])
               : nullptr;
  }
  template <typename Integer>
  std::vector<int64_t> integers(size_t place) const {
    std::vector<Integer> values(elementCount(shape(place)));
    std::memcpy(values.data(), addresses[kernel.inputs[place]], values.size() * sizeof(Integer));
    return {values.begin(), values.end()};
  }
};

template <typename Work>
Runnable running(std::string name, const KernelPlan& plan, const Kernel& kernel, Work work) {
  return {std::move(name), [&plan, &kernel, work](Addresses addresses) {
            try {
              work(Operands{plan, kernel, addresses});
            } catch (const Error& error) {
              fail(describe(*kernel.op), ": ", error.what());
            }
          }};
}

void normalizeSum(const Operands& io, bool centres, int64_t start, double epsilon) {
  const int64_t width = io.shape(0).back();
  const float* a = io.in(0) + start;
  const float* b = io.in(1) + start;
  const float* scale = io.in(2);
  const float* shift = centres ? io.in(3) : nullptr;
  const float* bias = io.in(centres ? 4 : 3);
  float* row = io.out(0) + start;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < width; ++i) {
    row[i] = a[i] + b[i] + (bias ? bias[i] : 0);
    sum += row[i];
  }
  if (io.out(3)) std::copy_n(row, width, io.out(3) + start);
  const auto mean = static_cast<float>(centres ? sum / width : 0);
  double squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int64_t i = 0; i < width; ++i) squares += (row[i] - mean) * (row[i] - mean);
  const auto factor = static_cast<float>(1 / std::sqrt(squares / width + epsilon));
  for (int64_t i = 0; i < width; ++i)
    row[i] = (row[i] - mean) * factor * scale[i] + (shift ? shift[i] : 0);
}

struct RotaryTables {
  const float* cosines = nullptr;
  const float* sines = nullptr;
  /// 0 to rotate nothing.
  int64_t half = 0;
  bool isInterleaved = false;

  void rotate(const float* from, int64_t size, int64_t position, float* to) const {
    const int64_t step = isInterleaved ? 2 : 1;
    const int64_t apart = isInterleaved ? 1 : half;
    for (int64_t i = 0; i < half; ++i) {
      const float cosine = cosines[position * half + i];
      const float sine = sines[position * half + i];
      to[i * step] = from[i * step] * cosine - from[i * step + apart] * sine;
      to[i * step + apart] = from[i * step + apart] * cosine + from[i * step] * sine;
    }
    std::copy(from + 2 * half, from + size, to + 2 * half);
  }
};

class AttentionRun {
 public:
  AttentionRun(const Operands& io, const GroupedAttention& form)
      : io_(io),
        form_(form),
        room_(io.kernel.inputs[grouped::PastKey] == kNoBuffer ? 0 : io.shape(grouped::PastKey)[2]),
        keys_(std::max(room_, form.total)),
        lastKeys_(io.integers<int32_t>(grouped::LastKeys)) {
    for (const int64_t last : lastKeys_) pasts_.push_back(form.pastOf(last, room_));
    if (!form.rotates) return;
    const Shape& table = io.shape(grouped::Cosines);
    rotaryPositions({std::ranges::max(pasts_)}, 1, form.length, table[0]);
    tables_ = {io.in(grouped::Cosines), io.in(grouped::Sines), table[1], form.isInterleaved};
  }

  void run() const {
    const bool isLong = form_.length * keys_ > 256;
#pragma omp parallel for if (isLong)
    for (int64_t head = 0; head < form_.batch * form_.keyHeads; ++head) {
      cache(grouped::Key, head, tables_);
      cache(grouped::Value, head, {});
    }
#pragma omp parallel for if (isLong)
    for (int64_t head = 0; head < form_.batch * form_.heads; ++head)
      attend(head / form_.heads, head % form_.heads);
  }

 private:
  const float* fresh(grouped::Place place, int64_t member, int64_t token, int64_t head) const {
    const int64_t row = member * form_.length + token;
    if (!form_.isPacked) return io_.in(place) + row * io_.shape(place)[2] + head * form_.headSize;
    const int64_t first =
        place == grouped::Query ? 0 : form_.heads + (place - grouped::Key) * form_.keyHeads;
    return io_.in(0) + row * io_.shape(0)[2] + (first + head) * form_.headSize;
  }

  void cache(grouped::Place place, int64_t head, const RotaryTables& tables) const {
    const int64_t size = form_.headSize;
    const int64_t member = head / form_.keyHeads;
    const int64_t past = pasts_[member];
    float* present = io_.out(place) + head * keys_ * size;
    if (past > 0) std::copy_n(io_.in(place + 2) + head * room_ * size, past * size, present);
    for (int64_t token = 0; token < form_.length; ++token)
      tables.rotate(fresh(place, member, token, head % form_.keyHeads), size, past + token,
                    present + (past + token) * size);
    std::fill(present + (past + form_.length) * size, present + keys_ * size, 0.0F);
  }

  void attend(int64_t member, int64_t head) const {
    const int64_t size = form_.headSize;
    const int64_t past = pasts_[member];
    const int64_t count = lastKeys_[member] + 1;
    const int64_t shared =
        (member * form_.keyHeads + head / (form_.heads / form_.keyHeads)) * keys_ * size;
    std::vector<float> queries(form_.length * size);
    std::vector<float> scores(form_.length * count);
    for (int64_t token = 0; token < form_.length; ++token)
      tables_.rotate(fresh(grouped::Query, member, token, head), size, past + token,
                     &queries[token * size]);
    dnnl_sgemm('N', 'T', form_.length, count, size, static_cast<float>(form_.scale), queries.data(),
               size, io_.out(1) + shared, size, 0, scores.data(), count);
    for (int64_t token = 0; token < form_.length; ++token) {
      const std::span row = std::span(scores).subspan(token * count, count);
      const std::span seen = row.first(std::min(count, past + token + 1));
      const float peak = std::ranges::max(seen);
      double sum = 0;
      for (float& score : seen) sum += score = std::exp(score - peak);
      for (const auto share = static_cast<float>(1 / sum); float& score : seen) score *= share;
      std::ranges::fill(row.subspan(seen.size()), 0.0F);
    }
    dnnl_sgemm('N', 'N', form_.length, size, count, 1, scores.data(), count, io_.out(2) + shared,
               size, 0, io_.out(0) + (member * form_.length * form_.heads + head) * size,
               form_.heads * size);
  }

  const Operands& io_;
  const GroupedAttention& form_;
  /// How many keys the past holds, and the present.
  int64_t room_;
  int64_t keys_;
  std::vector<int64_t> lastKeys_;
  std::vector<int64_t> pasts_;
  RotaryTables tables_;
};

}  // namespace

Runnable prepareDecoderKernel(const KernelPlan& plan, const Kernel& kernel,
                              const kernel::SkipNormalization& spec) {
  const double epsilon = kernel.op->attributes.real("epsilon", 1e-12F);
  return running("skip_normalization", plan, kernel, [&spec, epsilon](const Operands& io) {
    const int64_t count = elementCount(io.shape(0));
    const int64_t width = io.shape(0).back();
#pragma omp parallel for if (count > 16384)
    for (int64_t start = 0; start < count; start += width)
      normalizeSum(io, spec.centres, start, epsilon);
  });
}

Runnable prepareDecoderKernel(const KernelPlan& plan, const Kernel& kernel,
                              const kernel::Rotary& spec) {
  const bool isInterleaved = kernel.op->attributes.integer("interleaved") != 0;
  return running("rotary", plan, kernel, [&heads = spec.heads, isInterleaved](const Operands& io) {
    const bool isByHead = io.shape(0).size() == 4;
    const int64_t length = heads[isByHead ? 2 : 1];
    const std::vector<int64_t> positions =
        rotaryPositions(io.integers<int64_t>(1), heads[0], length, io.shape(2)[0]);
    const RotaryTables tables{io.in(2), io.in(3), io.shape(2)[1], isInterleaved};
    const int64_t each = heads[1] * heads[2];
    for (int64_t row = 0; row < heads[0] * each; ++row) {
      const int64_t token = isByHead ? row / each * length + row % length : row / heads[2];
      tables.rotate(io.in(0) + row * heads[3], heads[3], positions[token],
                    io.out(0) + row * heads[3]);
    }
  });
}

Runnable prepareDecoderKernel(const KernelPlan& plan, const Kernel& kernel,
                              const kernel::Attention& spec) {
  return running("grouped_attention", plan, kernel,
                 [&spec](const Operands& io) { AttentionRun(io, spec.form).run(); });
}

}  // namespace irscope
