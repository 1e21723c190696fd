#include "tests/fuzz/mutation.h"

#include <algorithm>
#include <array>
#include <functional>

namespace irscope::fuzz {
namespace {

constexpr size_t kLargestInput = 64 << 10;

struct Range {
  size_t begin;
  size_t size;
};

bool isInWord(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.';
}
bool isInLine(char c) { return c != '\n'; }
bool isInNumber(char c) { return c >= '0' && c <= '9'; }

/// The run of such characters at or after a random place.
Range someRun(const std::string& text, bool (*belongs)(char), Random& random) {
  size_t begin = random() % (text.size() + 1);
  while (begin < text.size() && !belongs(text[begin])) ++begin;
  size_t end = begin;
  while (begin > 0 && belongs(text[begin - 1])) --begin;
  while (end < text.size() && belongs(text[end])) ++end;
  return {begin, end - begin};
}

void mutateBytes(std::string& text, const std::string& donor, Random& random) {
  constexpr std::string_view kSigns = "(){}[]<>\"'%@#^!?*=:;,.-\\/ \n";
  const auto piece = [&](const std::string& from, bool (*belongs)(char)) {
    const Range range = someRun(from, belongs, random);
    return from.substr(range.begin, range.size);
  };
  const auto replace = [&](bool (*belongs)(char), const std::string& with) {
    const Range range = someRun(text, belongs, random);
    text.replace(range.begin, range.size, with);
  };
  const size_t at = random() % (text.size() + 1);
  const std::array<std::function<void()>, 11> changes{
      [&] { text.replace(at, 1, 1, static_cast<char>(random())); },
      [&] { text.replace(at, random() % 2, 1, kSigns[random() % kSigns.size()]); },
      [&] { text.erase(at, 1 + random() % (random() % 2 == 0 ? 4 : 60)); },
      [&] { text.insert(at, donor, random() % (donor.size() + 1), random() % 80); },
      [&] { replace(isInNumber, std::to_string(awkwardInteger(random))); },
      [&] { replace(isInWord, piece(text, isInWord)); },
      [&] { replace(isInWord, piece(donor, isInWord)); },
      [&] { replace(isInLine, random() % 2 == 0 ? "" : piece(text, isInLine)); },
      [&] { replace(isInLine, piece(donor, isInLine) + '\n' + piece(text, isInLine)); },
      [&] {
        text.replace(at, std::string::npos, donor, random() % (donor.size() + 1),
                     random() % 2 * kLargestInput);
      },
      [&] {
        // Deep nesting and long lists.
        const std::string repeated = text.substr(at, 1 + random() % 12);
        std::string run;
        for (size_t count = size_t{1} << random() % 12; count > 0; --count) run += repeated;
        text.insert(at, run);
      }};
  changes[random() % changes.size()]();
}

}  // namespace

int64_t awkwardInteger(Random& random) {
  constexpr auto kLimits = std::to_array<int64_t>(
      {255, 65536, INT32_MAX, int64_t{1} << 32, int64_t{1} << 62, INT64_MAX, INT64_MIN, INT32_MIN});
  return random() % 4 == 0 ? kLimits[random() % kLimits.size()]
                           : static_cast<int64_t>(random() % 10) - 2;
}

std::string mutate(const std::vector<std::string>& inputs, Random& random) {
  std::string input = inputs[random() % inputs.size()];
  const std::string& donor = inputs[random() % inputs.size()];
  for (size_t count = size_t{1} << random() % 3; count > 0; --count)
    if (random() % 16 == 0 || !(mutateFlatBuffer(input, random) || mutateProgram(input, random) ||
                                mutateModel(input, donor, random)))
      mutateBytes(input, donor, random);
  input.resize(std::min(input.size(), kLargestInput));
  return input;
}

}  // namespace irscope::fuzz
