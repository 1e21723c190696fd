#include "core/compiler/sources/logs/readers/mlir_aliases.h"

#include <algorithm>

#include "core/compiler/analysis/structural_diff_hashes.h"
#include "core/compiler/sources/logs/text/landmarks.h"
#include "core/compiler/syntax/literals.h"
#include "core/support/text.h"

namespace irscope::dumps::mlir {
namespace {

constexpr size_t kLongestAlias = 4096;
constexpr size_t kMostPlaces = 4096;
constexpr size_t kMostCalls = 16;

void addAll(std::vector<uint64_t>& set, const std::vector<uint64_t>& more) {
  if (set.size() < kMostPlaces) set.insert(set.end(), more.begin(), more.end());
}

/// One place that is made of others: a name around a position, or a call site.
SourceLocation compound(uint64_t hash, std::initializer_list<const SourceLocation*> parts) {
  SourceLocation whole;
  Trail trail;
  std::vector<SourceLine> calls;
  for (const SourceLocation* part : parts) {
    if (whole.source.empty()) whole.source = part->source;
    if (part->authorship) std::ranges::copy(*part->authorship->calls, std::back_inserter(calls));
    if (!part->trail) continue;
    for (const uint64_t place : part->trail->places) hash = hashes::mix(hash, place);
    addAll(trail.parts, part->trail->places);
    addAll(trail.parts, part->trail->parts);
  }
  trail.places = {hash};
  whole.trail = std::make_shared<const Trail>(std::move(trail));
  calls.resize(std::min(calls.size(), kMostCalls));
  if (!calls.empty())
    whole.authorship = std::make_shared<const Authorship>(
        Authorship{.calls = std::make_shared<const std::vector<SourceLine>>(std::move(calls))});
  return whole;
}

/// `"model.py":3:8`.
SourceLocation inFile(std::string_view file, std::string_view position) {
  position = leading(position, [](char c) { return isDigit(c) || c == ':'; });
  SourceLocation location{cat(file, position)};
  location.trail = std::make_shared<const Trail>(std::vector{hashes::ofText(location.source)});
  const int64_t line = parseInteger(before(position.substr(1), ":")).value_or(0);
  if (line > 0 && line <= UINT32_MAX && !isAnyOf(file, {"", "-"}))
    location.authorship = std::make_shared<const Authorship>(
        Authorship{.calls = std::make_shared<const std::vector<SourceLine>>(
                       1, SourceLine{std::string(file), static_cast<uint32_t>(line)})});
  return location;
}

/// Where the callee of "callee at caller" ends.
size_t calleeEnd(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (text.substr(at).starts_with(" at ")) return at;
    const char c = text[at];
    at = c == '"' ? stringEnd(text, at) : c == '(' || c == '[' ? bracketEnd(text, at) : at + 1;
  }
  return text.size();
}

}  // namespace

std::string_view takeAliasDefinition(Cursor& cursor) {
  const size_t begin = cursor.position();
  std::string_view line = trim(cursor.takeLine());
  const auto nextCloses = [&] {
    return startsWithAny(trimLeft(cursor.rest()), {"]", "}", ">", ")"});
  };
  if (endsWithAny(line, {"[", "{", "<", "(", ","}))
    while (!cursor.atEnd() && (endsWithAny(line, {"[", "{", "<", "(", ","}) || nextCloses()))
      line = trim(cursor.takeLine());
  return trim(cursor.since(begin));
}

Aliases::Aliases(std::string_view code) {
  for (Cursor cursor(code); cursor.skipWhitespace(), !cursor.atEnd();) {
    if (!isAliasDefinition(cursor.rest())) {
      cursor.takeLine();
      continue;
    }
    const std::string_view definition = takeAliasDefinition(cursor);
    const std::string_view value = after(definition, " = ");
    definitions_[before(definition, " = ")] = withoutPrefix(value, "type ");
  }
}

std::string Aliases::expand(std::string_view text) {
  if (definitions_.empty()) return std::string(text);
  std::string result;
  for (size_t at = 0; (at = text.find_first_of("#!")) != kNowhere;) {
    const std::string_view name = text.substr(at, 1 + symbolAt(text.substr(at + 1)).size());
    result += text.substr(0, at);
    text.remove_prefix(at + name.size());
    const auto definition = definitions_.find(name);
    if (definition == definitions_.end() || depth_ >= kMaxNesting) {
      result += name;
      continue;
    }
    // An alias that refers to itself meets its own name here.
    if (expanded_.emplace(definition->first, name).second) {
      const Nesting nesting(depth_);
      std::string value = abridged(expand(definition->second), kLongestAlias);
      expanded_[definition->first] = std::move(value);
    }
    result += expanded_[definition->first];
  }
  return result += text;
}

const SourceLocation& Aliases::locationOf(std::string_view text) {
  static const SourceLocation unknown;
  if (depth_ >= kMaxNesting) return unknown;
  // One that refers to itself meets an unknown location here.
  const auto [entry, isNew] = locations_.try_emplace(hashes::ofText(text));
  SourceLocation& location = entry->second;
  const Nesting nesting(depth_);
  if (isNew) location = readLocation(text);
  return location;
}

SourceLocation Aliases::readLocation(std::string_view text) {
  if (text.starts_with('#')) {
    const auto definition = definitions_.find(text);
    return definition == definitions_.end() ? SourceLocation()
                                            : locationOf(enclosed(definition->second, '('));
  }
  if (text.starts_with("callsite(")) {
    const std::string_view call = enclosed(text, '(');
    const size_t end = calleeEnd(call);
    const SourceLocation& callee = locationOf(call.substr(0, end));
    return compound(0, {&callee, &locationOf(after(call.substr(end), " at "))});
  }
  if (text.starts_with("fused")) {
    const size_t list = charAt(text, 5) == '<' ? bracketEnd(text, 5) : 0;
    SourceLocation fused;
    Trail trail;
    for (const std::string_view member :
         splitList(enclosed(text.substr(std::min(list, text.size())), '['))) {
      const SourceLocation& part = locationOf(member);
      if (fused.source.empty()) fused = part;
      if (!part.trail) continue;
      addAll(trail.places, part.trail->places);
      addAll(trail.parts, part.trail->parts);
    }
    if (fused.trail) fused.trail = std::make_shared<const Trail>(std::move(trail));
    return fused;
  }
  if (!text.starts_with('"')) return {};
  const std::string_view name = symbolAt(text);
  const std::string_view rest = text.substr(name.size());
  if (rest.starts_with(':')) return inFile(unquote(name), rest);
  SourceLocation named = compound(hashes::ofText(name), {&locationOf(enclosed(rest, '('))});
  named.source = unquote(name);
  return named;
}

}  // namespace irscope::dumps::mlir
