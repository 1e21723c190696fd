#include "core/compiler/sources/conversion/authors.h"

#include "core/compiler/syntax/stack_traces.h"

namespace irscope {

void Authors::add(Node& op, const std::string& scopes, const std::string& stackTrace) {
  Authorship authorship{scopes.empty() ? nullptr : tree_.fromNamespace(scopes + "op: op")};
  const auto [trace, isNew] = traces_.try_emplace(stackTrace);
  if (isNew)
    if (std::vector<SourceLine> calls = readStackTrace(stackTrace); !calls.empty())
      trace->second = std::make_shared<const std::vector<SourceLine>>(std::move(calls));
  authorship.calls = trace->second;
  if (authorship.module || authorship.calls) ops_.emplace_back(&op, std::move(authorship));
}

void Authors::addByName(Node& op) {
  if (AuthoredModulePtr module = tree_.fromOpName(op.name))
    ops_.emplace_back(&op, Authorship{std::move(module), Authorship::Evidence::NodeName});
}

void Authors::finish() {
  std::vector<const AuthoredModule*> modules;
  std::unordered_map<const AuthoredModule*, int> counts;
  for (const auto& [op, authorship] : ops_)
    if (authorship.module) ++counts[modules.emplace_back(authorship.module.get())];
  tree_.shortenPaths(modules);
  for (auto& [op, authorship] : ops_) {
    const AuthoredModule* module = authorship.module.get();
    authorship.isWholeModule =
        authorship.addsToName() && counts[module] == 1 && !tree_.callsOthers(*module);
    op->authorship = std::make_shared<const Authorship>(std::move(authorship));
  }
}

}  // namespace irscope
