#include "core/runtime/accuracy/survey.h"

#include <algorithm>
#include <cmath>

#include "core/runtime/accuracy/requantise.h"
#include "core/support/text.h"

namespace irscope {
namespace {

constexpr size_t kSurveyBins = 1 << 14;
constexpr float kReachOfRange = 4;

/// The median channel's largest magnitude, as a share of the largest of all.
double medianShareOf(std::vector<float> peaks) {
  std::ranges::sort(peaks);
  return peaks.empty() || peaks.back() == 0 ? 1 : peaks[peaks.size() / 2] / peaks.back();
}

std::string outliersUnderOneScale(double share) {
  return cat("outlier channels under one scale: the median channel reaches ", percent(share),
             " of the largest");
}

bool hasSaturatedBias(const Module& model, const Node& layer) {
  const Node* bias = model.find(layer.operand(2).node);
  const Tensor* integers =
      bias && bias->is("DequantizeLinear") ? model.constant(bias->operand(0)) : nullptr;
  return integers && integers->dtype() == DType::I32 &&
         std::ranges::any_of(integers->toInts(),
                             [](int64_t value) { return std::abs(value) >= INT32_MAX - 128; });
}

}  // namespace

Survey::Survey(const QuantisedPart& part, const std::optional<TensorGrid>& grid)
    : part_(&part), grid_(grid) {
  if (!grid) return;
  bins_.resize(kSurveyBins);
  reach_ = kReachOfRange * grid->scale * static_cast<float>(grid->highest() - grid->lowest());
}

void Survey::add(const Tensor& reals) {
  if (reals.size() == 0) return;
  Tensor values = reals.castTo(DType::F32).clone();
  const TensorGrid grid = grid_.value_or(TensorGrid());
  const float least = grid.scale * (static_cast<float>(grid.lowest() - grid.zero) - 0.5F);
  const float most = grid.scale * (static_cast<float>(grid.highest() - grid.zero) + 0.5F);
  const float floor = part_->floor.value_or(-INFINITY);
  const float ceiling = part_->ceiling.value_or(INFINITY);
  for (float& value : values.mutableAs<float>()) {
    overflows_ |= !std::isfinite(value);
    value = std::isfinite(value) ? std::clamp(value, floor, ceiling) : 0;
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
    if (!grid_) continue;
    clipped_ += value < least || value > most;
    ++bins_[static_cast<size_t>(
        std::clamp((value / reach_ + 1) * (kSurveyBins / 2.0F), 0.0F, kSurveyBins - 1.0F))];
  }
  count_ += values.size();
  ++samples_;
  if (values.rank() < 2) return;
  const std::vector<float> peaks =
      channelPeaksOf(values, values.rank() >= 4 ? 1 : values.rank() - 1);
  channelPeaks_.resize(std::max(peaks.size(), channelPeaks_.size()));
  for (size_t i = 0; i < peaks.size(); ++i) channelPeaks_[i] = std::max(channelPeaks_[i], peaks[i]);
}

double Survey::valueOf(size_t bin) const {
  if (bin == 0 || bin + 1 == kSurveyBins) return bin == 0 ? low_ : high_;
  return ((static_cast<double>(bin) + 0.5) / (kSurveyBins / 2.0) - 1) * reach_;
}

/// Within the limits, a value is off by a twelfth of a squared step; but 0 is exact.
double Survey::squaredErrorOf(const TensorGrid& grid) const {
  double sum = 0;
  for (size_t bin = 0; bin < bins_.size(); ++bin) {
    if (bins_[bin] == 0 || bin == kSurveyBins / 2) continue;
    const double steps = valueOf(bin) / grid.scale + static_cast<double>(grid.zero);
    const double beyond = steps - std::clamp<double>(steps, grid.lowest(), grid.highest());
    sum += static_cast<double>(bins_[bin]) * (beyond * beyond + 1.0 / 12) * grid.scale * grid.scale;
  }
  return sum;
}

TensorGrid Survey::bestGrid(DType dtype) const {
  const auto over = [&](float share) {
    TensorGrid grid{.dtype = dtype};
    const float low = share * low_;
    const float range = std::min(share * high_, part_->ceiling.value_or(INFINITY)) - low;
    if (range > 0) grid.scale = range / static_cast<float>(grid.highest() - grid.lowest());
    grid.zero = grid.lowest() + std::llrint(-low / grid.scale);
    return grid;
  };
  // With 16 bits, room for larger values than these samples had costs nothing.
  if (bitWidth(dtype) > 8) return over(2);
  TensorGrid best = over(1);
  for (int twentieths = 19; twentieths >= 8; --twentieths)
    if (const TensorGrid grid = over(static_cast<float>(twentieths) / 20);
        squaredErrorOf(grid) < squaredErrorOf(best))
      best = grid;
  return best;
}

std::string Survey::unevenChannels() const {
  const double share = medianShareOf(channelPeaks_);
  return share < 0.125 ? outliersUnderOneScale(share) : "";
}

std::string Survey::cause() const {
  if (part_->form == QuantisedPart::Form::HalfActivations)
    return overflows_ ? "it holds values that are not finite" : "rounding to f16";
  std::vector<std::string> causes{unevenChannels()};
  if (grid_ && count_ > 0) {
    const double range = reach_ / kReachOfRange;
    if (clipped_ * 1000 > count_ || (clipped_ > 0 && high_ - low_ > 1.5 * range))
      causes.push_back(
          cat("clipping: ", clipped_, " of ", count_, " values lie beyond its limits"));
    if (high_ - low_ < range / 3)
      causes.push_back(cat("a range mostly unused: the values span ",
                           percent((high_ - low_) / range), " of it"));
  }
  std::erase(causes, "");
  return causes.empty() ? "rounding; nothing stands out" : join(causes, "; ");
}

std::vector<Survey> surveyActivations(const ModulePtr& model, std::span<const QuantisedPart> parts,
                                      std::span<const NamedTensors> samples, int threads,
                                      const Progress& progress) {
  std::vector<Survey> surveys;
  std::multimap<std::string, size_t> byName;
  Observer observer;
  for (const QuantisedPart& part : parts) {
    const bool hasGrid = part.form == QuantisedPart::Form::StaticActivations;
    if (part.reals)
      observer.watched.insert(byName.emplace(model->name(part.reals), surveys.size())->first);
    surveys.emplace_back(
        part, hasGrid ? tensorGridOf(*model, model->node(part.anchors[0])) : std::nullopt);
  }
  if (byName.empty()) return surveys;
  observer.onTensor = [&](const std::string& name, const Tensor& tensor) {
    for (auto [entry, end] = byName.equal_range(name); entry != end; ++entry)
      surveys[entry->second].add(tensor);
  };
  const auto engine = makeEngine(engineNamed("compiled"), model, {.threads = threads});
  const Progress quiet(progress, {});
  for (size_t index = 0; index < samples.size(); ++index) {
    progress.report(static_cast<double>(index) / samples.size(), "surveying the activations");
    for (const auto& [name, tensor] : samples[index]) observer.onTensor(name, tensor);
    for (engine->start(samples[index], observer); engine->advance(quiet);) {
    }
  }
  return surveys;
}

std::string causeOfWeights(const Module& model, const QuantisedPart& part) {
  using enum QuantisedPart::Form;
  const Node& layer = model.node(part.node);
  if (part.form == HalfWeights) return "rounding to f16";
  if (part.form == PackedWeights)
    return cat("rounding to ", layer.attributes.integer("bits", 4), " bits, in blocks of ",
               layer.attributes.integer("block_size"));
  std::vector<std::string> causes;
  if (part.form == StaticWeights && hasSaturatedBias(model, layer))
    causes.emplace_back("a saturated bias: it does not fit in 32 bits");
  const std::vector<float> peaks = channelPeaksOf(part.original, part.channelAxis);
  if (const double share = medianShareOf(peaks);
      share < 0.4 && part.original.rank() > 1 &&
      model.constant(model.node(part.anchors.back()).operand(1))->size() == 1)
    causes.push_back(outliersUnderOneScale(share));
  const double kept =
      std::ranges::max(channelPeaksOf(storedWeightsOf(model, part), part.channelAxis)) /
      std::ranges::max(peaks);
  if (kept < 0.85)
    causes.push_back(cat("clipping: the largest weight keeps ", percent(kept), " of its size"));
  return causes.empty() ? "rounding; nothing stands out" : join(causes, "; ");
}

}  // namespace irscope
