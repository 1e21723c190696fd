#pragma once

#include <span>

#include "core/compiler/sources/logs/splicer.h"

// What the dumps of a log say when they are read together. All of it goes into their `facts`.

namespace irscope::dumps {

/// Tells the compilations of a log apart, and finds the stage that each dump was made from and the
/// pass that made it. The dumps have been spliced.
void relateDumps(std::vector<Dump>& dumps);

/// Gives each dump the time of its pass.
void assignTimes(std::span<Dump> dumps, const std::vector<PassTime>& times);

/// The error is not yet matched to an op.
std::optional<LogFailure> findFailure(std::vector<Dump>& dumps);

/// The name of a stage that is a file of its own.
std::string nameOfFile(const std::string& path);

}  // namespace irscope::dumps
