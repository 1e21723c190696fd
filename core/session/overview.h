#pragma once

#include "core/session/findings.h"

namespace irscope {

/// What the file is, for a first look: of a model as it was written, or of one stage of a log.
Finding overviewOf(const Timeline& timeline, size_t stage, const Progress& progress);

}  // namespace irscope
