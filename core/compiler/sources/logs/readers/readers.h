#pragma once

#include "core/compiler/sources/logs/readers/dump_builder.h"
#include "core/compiler/sources/logs/readers/mlir_aliases.h"

/// Each reads all of the builder's code, and never fails: what it cannot read is marked as such.
namespace irscope::dumps {

void readRelay(DumpBuilder& builder);
void readTvmScript(DumpBuilder& builder);
void readMlir(DumpBuilder& builder);
void readLlvm(DumpBuilder& builder);
void readHlo(DumpBuilder& builder);
/// As code or as a list of nodes.
void readFx(DumpBuilder& builder);
void readTorchScript(DumpBuilder& builder);
void readInductorCode(DumpBuilder& builder);
void readInductorFusion(DumpBuilder& builder);

/// Bytes [begin, end) of the builder's code, whose aliases are defined elsewhere.
struct MlirPart {
  size_t begin;
  size_t end;
  mlir::Aliases& aliases;
  bool withLocations;
};

void readMlir(DumpBuilder& builder, const MlirPart& part);

}  // namespace irscope::dumps
