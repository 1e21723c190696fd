#include "app/cli/check/measures.h"

#include <array>

#include "core/support/text.h"

namespace irscope::cli {
std::string Measure::format(double value) const {
  if (unit == Unit::Count) return fixed(value, 0);
  return unit == Unit::Share ? percent(value) : cat(value);
}

bool Measure::isWorse(double value, double before) const {
  constexpr double kErrorSlack = 0.05;
  constexpr double kNoise = 1e-6;
  const double slack = kNoise + (unit == Unit::Error ? kErrorSlack * before : 0);
  return (isBetterLow() ? value - before : before - value) > slack;
}

std::span<const Measure> allMeasures() {
  using enum Measure::Unit;
  static constexpr std::array kMeasures{
      Measure{"shapes", "dynamic_ops", "dynamic ops", "max_dynamic", Count},
      Measure{"partition", "partition_count", "partitions", "max_partitions", Count},
      Measure{"partition", "cpu_layers", "layers on the CPU", "max_cpu_layers", Count},
      Measure{"partition", "macs_share", "MACs offloaded", "min_macs_share", Share},
      Measure{"memory", "peak_live_bytes", "peak bytes", "max_bytes", Count},
      Measure{"accuracy", "relative_error", "relative error", "max_error", Error},
      Measure{"accuracy", "top1_agreement", "top-1 agreement", "min_top1", Share}};
  return kMeasures;
}

}  // namespace irscope::cli
