#include "core/compiler/ir/authorship.h"

#include "core/support/text.h"

namespace irscope {

std::string withoutFusedNames(const std::string& name) {
  constexpr size_t kLongest = 60;
  const size_t end = name.find(';');
  if (name.size() <= kLongest || end == std::string::npos) return name;
  const size_t begin = end <= kLongest ? 0 : characterStart(name, end - kLongest);
  return cat(begin > 0 ? "…" : "", name.substr(begin, end - begin), ";…");
}

std::string_view AuthoredModule::shortClassName() const {
  return std::string_view(className).substr(className.rfind('.') + 1);
}

std::string SourceLine::place() const {
  return cat(file.substr(file.find_last_of("/\\") + 1), ':', line);
}

std::string labelOf(const std::string& name, const AuthorshipPtr& authorship) {
  if (!authorship || !authorship->addsToName()) return withoutFusedNames(name);
  const std::string& module = authorship->module->shortPath;
  return authorship->isWholeModule ? module : cat(module, '/', name);
}

std::string describe(const std::string& op, const std::string& name,
                     const AuthorshipPtr& authorship) {
  const bool hasModule = authorship && authorship->addsToName();
  std::string text = op;
  if (!name.empty() && !(hasModule && authorship->isWholeModule))
    text += cat(" '", withoutFusedNames(name), '\'');
  return hasModule ? cat(text, " in ", authorship->module->shortPath) : text;
}

std::string lineRemarkOf(const AuthorshipPtr& authorship) {
  const SourceLine* source = authorship ? authorship->source() : nullptr;
  if (!source) return {};
  return oneLine(
      cat(" (", source->place(), source->code.empty() ? "" : ": `" + source->code + '`', ')'));
}

const AuthoredModule* commonModule(const AuthoredModule* a, const AuthoredModule* b) {
  while (a && b && a != b) {
    const AuthoredModule*& deeper = a->depth > b->depth ? a : b;
    deeper = deeper->caller.get();
  }
  return a == b ? a : nullptr;
}

}  // namespace irscope
