#pragma once

#include "core/session/fix_check.h"
#include "core/session/fixes.h"
#include "core/session/report.h"

namespace irscope {

/// Whether a fix has been checked by running the model with and without it.
enum class Proof : uint8_t {
  NotNeeded,  ///< it rewrites nothing, or is checked as it is written
  OnRequest,  ///< the model is too large to be run unasked
  Pending,
  Done,
};

struct Offer {
  Fix fix;
  Proof proof = Proof::NotNeeded;
  FixCheck check;

  /// It claims to keep the values, and the run says otherwise.
  bool isRefuted() const {
    return (fix.isExact() || fix.fidelity == Fidelity::OtherSizes) && proof == Proof::Done &&
           check.failure.empty() && !check.matches;
  }
};

/// The fixes for the open model, with the figures that they would improve on.
struct Offers {
  struct Baseline {
    int64_t dynamicOps = 0;
    bool hasTarget = false;
    size_t partitions = 0;
    int64_t offloadedOps = 0;
    double macsShare = 0;
    std::string_view shareBasis;
    /// "observed by QNN 2.7.0", "predicted for nnapi".
    std::string source;
    bool isObserved = false;
    int64_t cpuLayers = 0;
    bool isRefused = false;
  };

  /// Empty for a log, and while the fixes are being tried.
  std::optional<Baseline> before;
  std::vector<Offer> fixes;
  /// Why there are none.
  std::string excuse;
};

/// Tries each fix on a copy.
Offers collectOffers(const Report& report, const Progress& progress);

/// "Dynamic ops 77 → 0, MACs offloaded 0% → 12%. Exact: run both ways, the outputs match."
std::string effectOf(const Offer& offer, const Offers::Baseline& before);

}  // namespace irscope
