#pragma once

#include "core/compiler/sources/logs/dump_log.h"

namespace irscope::dumps {

/// As `Timeline::count`. Text, and an op of MLIR by its name, are counted without parsing.
void countInLog(DumpLog& log, const Query& query, const Timeline::CountListener& tell,
                const Progress& progress);

}  // namespace irscope::dumps
