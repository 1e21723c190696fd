#pragma once

#include <map>
#include <span>

#include "core/compiler/ir/authorship.h"

namespace irscope {

/// Reads the paths of modules as exporters write them, and makes each module once.
class ModuleTree {
 public:
  /// The `namespace` of PyTorch's exporter: ": m.Net/blocks.0: m.Block/add: aten.add.Tensor".
  AuthoredModulePtr fromNamespace(std::string_view text);
  /// From an op's name: "/blocks/blocks.0/Add" by TorchScript, "model/dense/BiasAdd" by TensorFlow,
  /// "jit(f)/Model/Dense_0/dot_general" by JAX. Null if it has no scope.
  AuthoredModulePtr fromOpName(std::string_view name);
  /// Below the innermost known module that the dotted path lies in.
  AuthoredModulePtr fromPath(std::string_view path);

  bool callsOthers(const AuthoredModule& module) const;
  /// Sets each `shortPath`, given the module of each op.
  void shortenPaths(std::span<const AuthoredModule* const> modules);

 private:
  AuthoredModulePtr moduleFor(const AuthoredModulePtr& caller, std::string path,
                              std::string_view className = {});

  std::map<std::pair<const AuthoredModule*, std::string>, std::shared_ptr<AuthoredModule>> modules_;
  std::map<std::string, AuthoredModulePtr, std::less<>> byPath_;
};

}  // namespace irscope
