#pragma once

#include "core/compiler/analysis/heirs.h"
#include "core/compiler/analysis/heirs_pairing.h"

namespace irscope::succession {

/// For ops of one `function` that have no partner: the ops that the structure around them points
/// to. `related` are those with their location. `isAll` if none that is followed there has stayed.
std::pair<NodeList, KnownBy> heirsOfGone(Pairing& pairing, std::string_view function,
                                         const NodeList& gone, const NodeList& related, bool isAll);

}  // namespace irscope::succession
