#pragma once

#include <unordered_map>

#include "core/compiler/ir/node.h"
#include "core/compiler/syntax/module_paths.h"

namespace irscope {

/// Gives ops their modules and source lines. Each node must stay where it is until `finish`.
class Authors {
 public:
  /// `scopes` has "path: class/" for each module, from the outermost.
  void add(Node& op, const std::string& scopes, const std::string& stackTrace = {});
  /// From the name scopes in its own name.
  void addByName(Node& op);
  void finish();

 private:
  ModuleTree tree_;
  std::vector<std::pair<Node*, Authorship>> ops_;
  std::unordered_map<std::string, std::shared_ptr<const std::vector<SourceLine>>> traces_;
};

}  // namespace irscope
