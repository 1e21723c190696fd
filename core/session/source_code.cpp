#include "core/session/source_code.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "core/compiler/syntax/scanning.h"
#include "core/platform/files.h"
#include "core/support/error.h"

namespace irscope {
namespace {

/// Whether the last of these lines is a statement of that function.
bool endsWithin(std::span<const std::string_view> lines, const std::string& function) {
  const std::string_view own = dumps::trimLeft(lines.back());
  if (own.empty() || dumps::startsWithAny(own, {"#", "def ", "class "})) return false;
  // Such as <module> and <lambda>.
  if (function.empty() || function.starts_with('<')) return true;
  size_t indent = lines.back().size() - own.size();
  for (const std::string_view line : std::views::reverse(lines)) {
    const std::string_view code = dumps::trimLeft(line);
    // A closing bracket may end the head of the function.
    if (code.empty() || line.size() - code.size() >= indent ||
        dumps::startsWithAny(code, {"#", ")"}))
      continue;
    if (code.starts_with("def ")) return code.starts_with(cat("def ", function, '('));
    indent = line.size() - code.size();
  }
  return false;
}

}  // namespace

SourceLine besideLog(SourceLine source, const std::vector<std::string>& logs) {
  if (logs.empty()) return source;
  const std::string beside = std::filesystem::path(logs.front()).parent_path() / source.file;
  if (pathExists(beside)) source.file = beside;
  return source;
}

CodeExcerpt codeAround(const SourceLine& source, uint32_t radius) try {
  constexpr size_t kMaxFileBytes = 16 << 20;
  constexpr size_t kMaxLineBytes = 400;
  // The path comes from the model, which must not get us to show just any file.
  if (!dumps::endsWithAny(source.file, {".py", ".mlir"})) return {};
  const auto file = MappedFile::open(source.file);
  CodeExcerpt excerpt{.firstLine = std::max(source.line, radius + 1) - radius};
  dumps::Cursor cursor(file->bytes().substr(0, kMaxFileBytes));
  size_t indent = kMaxLineBytes;
  std::vector<std::string_view> above;
  for (uint64_t line = 1; line <= uint64_t{source.line} + radius && !cursor.atEnd(); ++line) {
    const std::string_view text = dumps::trimRight(cursor.takeLine()).substr(0, kMaxLineBytes);
    if (line <= source.line) above.push_back(text);
    if (line < excerpt.firstLine) continue;
    excerpt.lines.emplace_back(text);
    indent = std::min(indent, text.find_first_not_of(" \t"));
  }
  const size_t own = source.line - excerpt.firstLine;
  // Only the start of a long line is kept.
  const auto isAlike = [&](std::string_view line) {
    if (source.file.ends_with(".mlir")) return !line.empty();
    return source.code.empty() ? endsWithin(above, source.function)
                               : line.starts_with(source.code.substr(0, kMaxLineBytes / 2));
  };
  if (own >= excerpt.lines.size() || !isAlike(dumps::trimLeft(excerpt.lines[own])))
    return {.hasChanged = true};
  for (std::string& line : excerpt.lines) line.erase(0, indent);
  return excerpt;
} catch (const Error&) {
  return {};
}

}  // namespace irscope
