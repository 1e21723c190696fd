#pragma once

#include "core/compiler/sources/logs/readers/dump_builder.h"

/// Each reads all of the builder's code, and never fails: what it cannot read is marked as such.
namespace irscope::dumps {

void readRelay(DumpBuilder& builder);
void readTvmScript(DumpBuilder& builder);
void readMlir(DumpBuilder& builder);
void readLlvm(DumpBuilder& builder);
void readHlo(DumpBuilder& builder);

}  // namespace irscope::dumps
