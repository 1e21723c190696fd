#pragma once

#include "core/session/accuracy.h"

namespace irscope {

/// "3.12%".
std::string finePercent(double share);
std::string divergenceText(double nats);
/// A sentence each on the whole, and on a cure.
std::string headlineOf(const AccuracyReport& report);
std::string headlineOf(const Cure& cure, const AccuracyReport& report);
std::string remediesOf(const Cure& cure, const AccuracyReport& report);

}  // namespace irscope
