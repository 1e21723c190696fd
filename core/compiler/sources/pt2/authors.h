#pragma once

#include <unordered_map>

#include "core/compiler/ir/node.h"
#include "core/compiler/syntax/module_paths.h"

namespace irscope::pt2 {

/// Gives ops the modules and the source lines of their metadata.
class Authors {
 public:
  /// `modules` is its "nn_module_stack": "key,path,class;…". The node must stay where it is.
  void add(Node& op, std::string_view modules, const std::string& stackTrace);
  void finish();

 private:
  ModuleTree tree_;
  std::vector<std::pair<Node*, Authorship>> ops_;
  std::unordered_map<std::string, std::shared_ptr<const std::vector<SourceLine>>> traces_;
};

}  // namespace irscope::pt2
