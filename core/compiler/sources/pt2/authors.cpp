#include "core/compiler/sources/pt2/authors.h"

#include "core/compiler/syntax/scanning.h"
#include "core/compiler/syntax/stack_traces.h"
#include "core/support/text.h"

namespace irscope::pt2 {

void Authors::add(Node& op, std::string_view modules, const std::string& stackTrace) {
  std::string scopes;
  // A key and a path may hold commas within brackets: "layers.slice(None, 2, None)".
  for (const std::string_view entry : dumps::splitList(modules, ';')) {
    const std::vector<std::string_view> parts = dumps::splitList(entry);
    if (parts.size() > 1) scopes += cat(parts.size() > 2 ? parts[1] : "", ": ", parts.back(), '/');
  }
  Authorship authorship{scopes.empty() ? nullptr : tree_.fromNamespace(scopes + "op: op")};
  const auto [trace, isNew] = traces_.try_emplace(stackTrace);
  if (isNew)
    if (std::vector<SourceLine> calls = readStackTrace(stackTrace); !calls.empty())
      trace->second = std::make_shared<const std::vector<SourceLine>>(std::move(calls));
  authorship.calls = trace->second;
  if (authorship.module || authorship.calls) ops_.emplace_back(&op, std::move(authorship));
}

void Authors::finish() {
  std::vector<const AuthoredModule*> modules;
  std::unordered_map<const AuthoredModule*, int> counts;
  for (const auto& [op, authorship] : ops_)
    if (authorship.module) ++counts[modules.emplace_back(authorship.module.get())];
  tree_.shortenPaths(modules);
  for (auto& [op, authorship] : ops_) {
    const AuthoredModule* module = authorship.module.get();
    authorship.isWholeModule = module && counts[module] == 1 && !tree_.callsOthers(*module);
    op->authorship = std::make_shared<const Authorship>(std::move(authorship));
  }
}

}  // namespace irscope::pt2
