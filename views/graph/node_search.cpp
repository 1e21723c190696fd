#include "views/graph/node_search.h"

#include <QStringList>

#include <algorithm>
#include <array>

#include "core/compiler/syntax/scanning.h"
#include "core/support/text.h"

namespace irscope {
namespace {

/// Of a dump's line, in which attributes are looked for.
constexpr size_t kMaxLineBytes = 4000;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

bool holds(std::string_view text, std::string_view word) {
  return !std::ranges::search(text, word, {}, lower).empty();
}

/// So that "strides=2,2" finds "strides = [2, 2]".
std::string squeezed(std::string_view text) {
  std::string kept;
  for (const char c : text)
    if (std::string_view(" []()\"'").find(c) == std::string_view::npos) kept += lower(c);
  return kept;
}

/// ",1,64,", so that only whole dims match.
std::string dimsPattern(const std::string& word) {
  std::string pattern = squeezed(QString::fromStdString(word).replace(u'×', ',').toStdString());
  const auto endsDim = [](char c) { return dumps::isDigit(c) || c == '?'; };
  for (size_t at = 1; at + 1 < pattern.size(); ++at)
    if (pattern[at] == 'x' && (endsDim(pattern[at - 1]) || endsDim(pattern[at + 1])))
      pattern[at] = ',';
  return cat(',', pattern, ',');
}

class Term {
 public:
  explicit Term(const QString& text) : word_(text.toLower().toStdString()) {
    for (const auto& [prefix, test] : kFields) {
      if (!word_.starts_with(prefix)) continue;
      word_.erase(0, prefix.size());
      only_ = test;
      break;
    }
    dims_ = dimsPattern(word_);
    attribute_ = squeezed(word_);
    dtype_ = parseDType(word_.starts_with("fp") ? 'f' + word_.substr(2) : word_);
  }

  bool matches(const Snapshot& snapshot, const Node& node) const {
    if (word_.empty()) return true;
    if (only_) return (this->*only_)(snapshot, node);
    return std::ranges::any_of(kFields, [&](const Field& field) {
      // A bare number or letter is in nearly every list of attributes.
      const bool applies =
          field.second != &Term::inAttributes || word_.find('=') != std::string::npos;
      return applies && (this->*field.second)(snapshot, node);
    });
  }

 private:
  using Test = bool (Term::*)(const Snapshot&, const Node&) const;
  using Field = std::pair<std::string_view, Test>;

  bool inName(const Snapshot&, const Node& node) const {
    return holds(node.name, word_) || holds(node.location.source, word_) ||
           std::ranges::any_of(node.results, [&](const Result& r) { return holds(r.name, word_); });
  }

  bool inModule(const Snapshot&, const Node& node) const {
    return node.authorship && node.authorship->module &&
           holds(node.authorship->module->path, word_);
  }

  /// Of its module, or after "class:" of any around it too.
  bool inClass(const Snapshot&, const Node& node) const {
    for (const AuthoredModule* module = node.authorship ? node.authorship->module.get() : nullptr;
         module; module = only_ ? module->caller.get() : nullptr)
      if (holds(module->shortClassName(), word_)) return true;
    return false;
  }

  /// "model.py", "model.py:12", or after "source:" a part of the code too.
  bool inSource(const Snapshot&, const Node& node) const {
    if (!node.authorship || !node.authorship->calls) return false;
    if (word_.find(".py") == std::string::npos)
      return only_ && holds(node.authorship->source()->code, word_);
    return std::ranges::any_of(*node.authorship->calls, [&](const SourceLine& call) {
      return lowercase(word_.ends_with(".py") ? call.file : cat(call.file, ':', call.line))
          .ends_with(word_);
    });
  }

  bool inOp(const Snapshot&, const Node& node) const {
    return holds(node.op, word_) || holds(node.kind, word_) || holds(node.callee, word_);
  }

  bool inShape(const Snapshot&, const Node& node) const {
    return std::ranges::any_of(node.results, [&](const Result& result) {
      if (!result.type.dims) return word_ == "?" && result.type.hasUnknown();
      return holds(
          cat(',', squeezed(join(*result.type.dims, ",", [](Dim dim) { return dim.brief(); })),
              ','),
          dims_);
    });
  }

  bool inDType(const Snapshot&, const Node& node) const {
    return std::ranges::any_of(node.results,
                               [&](const Result& r) { return r.type.dtype == dtype_; });
  }

  bool inAttributes(const Snapshot& snapshot, const Node& node) const {
    // "group=3" must not find "group=32".
    const auto found = [&](const std::string& text) {
      for (size_t at = text.find(attribute_); at != std::string::npos;
           at = text.find(attribute_, at + 1))
        if (!dumps::isDigit(attribute_.back()) || !dumps::isDigit(text[at + attribute_.size()]))
          return true;
      return false;
    };
    if (attribute_.empty()) return false;
    for (const auto& [name, value] : node.attributes)
      if (found(squeezed(cat(name, '=', toString(value))))) return true;
    // A dump's attributes are kept only as far as they have ONNX's names.
    const Span* span =
        snapshot.timeline().can(Can::Run) ? nullptr : snapshot.listing->definitionOf(node.id);
    return span && found(squeezed(snapshot.listing->line(snapshot.listing->lineAt(span->begin))
                                      .substr(0, kMaxLineBytes)));
  }

  static constexpr std::array<Field, 8> kFields{{{"name:", &Term::inName},
                                                 {"module:", &Term::inModule},
                                                 {"class:", &Term::inClass},
                                                 {"source:", &Term::inSource},
                                                 {"op:", &Term::inOp},
                                                 {"dtype:", &Term::inDType},
                                                 {"shape:", &Term::inShape},
                                                 {"attr:", &Term::inAttributes}}};

  std::string word_;
  Test only_ = nullptr;
  std::string dims_;
  std::string attribute_;
  std::optional<DType> dtype_;
};

}  // namespace

std::vector<NodeId> searchNodes(const Snapshot& snapshot, const QString& query,
                                const Progress& progress) {
  std::vector<Term> terms;
  for (const QString& word : query.split(' ', Qt::SkipEmptyParts)) terms.emplace_back(word);
  std::vector<NodeId> found;
  if (terms.empty()) return found;
  const Module& module = snapshot.module();
  for (const Node* node : module.allNodes()) {
    progress.throwIfCancelled();
    const bool isInput =
        node->role == Role::Argument && module.node(module.parent(node->id)).role == Role::Function;
    if (!node->isOp() && !isInput && node->role != Role::Function) continue;
    if (std::ranges::all_of(terms, [&](const Term& term) { return term.matches(snapshot, *node); }))
      found.push_back(node->id);
  }
  return found;
}

}  // namespace irscope
