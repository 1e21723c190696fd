#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "core/platform/files.h"
#include "core/support/text.h"
#include "tests/fuzz/driver/coverage.h"
#include "tests/fuzz/mutation.h"
#include "tests/fuzz/targets.h"

using namespace irscope;
using namespace irscope::fuzz;

#ifdef __SANITIZE_ADDRESS__
// ASan's own operator new ends the program where the real one throws.
constexpr size_t kLargestAllocation = 256 << 20;

void* operator new(size_t size) {
  void* block = size <= kLargestAllocation ? std::malloc(size) : nullptr;
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, size_t) noexcept { std::free(block); }

extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=256:hard_rss_limit_mb=3000:"
         "alloc_dealloc_mismatch=0:handle_abort=1:malloc_context_size=0";
}
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }
#endif

namespace {

constexpr time_t kSecondsAnInput = 10;
constexpr size_t kMostFindings = 40;

/// Outlives the child processes that do the work.
struct Shared {
  Coverage coverage;
  size_t seedsTried;
  size_t runs;
  size_t accepted;
  size_t inputSize;
  char input[1 << 20];
};

void save(const std::string& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// By the CPU time that is used, so that a busy machine makes no findings.
void limitTime() {
  const itimerval limit{.it_value = {.tv_sec = kSecondsAnInput}};
  setitimer(ITIMER_PROF, &limit, nullptr);
}

/// Keeps the inputs that reach new code, and mutates those.
void explore(const Target& target, const std::vector<std::string>& seeds, const std::string& folder,
             time_t seconds, Shared& shared) {
  const auto hasTime = [&] { return std::clock() / CLOCKS_PER_SEC < seconds; };
  const auto reachesNewCode = [&](const std::string& input) {
    shared.inputSize = input.copy(shared.input, sizeof shared.input);
    const size_t seen = shared.coverage.seen;
    ++shared.runs;
    limitTime();
    if (isAccepted(target, input)) ++shared.accepted;
    return shared.coverage.seen > seen;
  };
  recordCoverageIn(shared.coverage);
  while (shared.seedsTried < seeds.size() && hasTime()) reachesNewCode(seeds[shared.seedsTried++]);
  std::vector<std::string> inputs = target.seeds();
  std::ranges::copy(filesIn(folder + "/inputs"), std::back_inserter(inputs));
  for (Random random(std::random_device{}()); hasTime();) {
    std::string input = mutate(inputs, random);
    if (!reachesNewCode(input)) continue;
    save(cat(folder, "/inputs/", std::hash<std::string>()(input) / 2), input);
    inputs.push_back(std::move(input));
  }
}

/// For `seconds` of CPU time. Gives the number of findings.
size_t fuzzTarget(const Target& target, const std::string& folder, int seconds) {
  std::filesystem::create_directories(folder + "/inputs");
  std::vector<std::string> seeds = target.seeds();
  std::ranges::copy(filesIn(folder + "/inputs"), std::back_inserter(seeds));
  Shared& shared = *static_cast<Shared*>(
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

  size_t findings = 0;
  time_t busy = 0;
  while (busy < seconds && findings < kMostFindings) {
    const std::string report = folder + "/report";
    if (fork() == 0) {
      if (std::freopen(report.c_str(), "w", stderr) != nullptr)
        explore(target, seeds, folder, seconds - busy, shared);
      _exit(0);
    }
    int status = 0;
    rusage usage{};
    wait3(&status, 0, &usage);
    timeval used{};
    timeradd(&usage.ru_utime, &usage.ru_stime, &used);
    busy += used.tv_sec;
    if (status == 0) break;
    const std::string_view input(shared.input, shared.inputSize);
    const bool isSlow = WIFSIGNALED(status) && WTERMSIG(status) == SIGPROF;
    const std::string name = cat(folder, isSlow ? "/slow-" : "/crash-",
                                 std::hash<std::string_view>()(input) % 100'000'000);
    save(name, input);
    std::filesystem::rename(report, name + ".txt");
    ++findings;
  }
  std::puts(cat(target.name, ": ", busy, " s of CPU, ", shared.runs, " inputs, ", shared.accepted,
                " accepted, ", shared.coverage.seen, " branches, ", counted(findings, "finding"),
                findings > 0 ? " in " + folder : "")
                .c_str());
  std::fflush(stdout);
  return findings;
}

}  // namespace

/// usage: irscope-fuzz FOLDER SECONDS [TARGET...]. With 0 seconds, it runs one target on the file
/// FOLDER.
int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() < 2)
    throw std::invalid_argument("usage: irscope-fuzz FOLDER SECONDS [TARGET...]");
  const std::vector<std::string> names(arguments.begin() + 2, arguments.end());
  for (const std::string& name : names)
    if (std::ranges::count(targets(), name, &Target::name) == 0)
      throw std::invalid_argument(
          "the targets are " +
          join(targets(), ", ", [](const Target& target) { return target.name; }));
  const int seconds = std::stoi(arguments[1]);
  size_t findings = 0;
  for (const Target& target : targets()) {
    if (!names.empty() && std::ranges::count(names, target.name) == 0) continue;
    if (seconds > 0)
      findings += fuzzTarget(target, cat(arguments[0], '/', target.name), seconds);
    else
      isAccepted(target, std::string(MappedFile::open(arguments[0])->bytes()));
  }
  return findings > 0 ? 1 : 0;
} catch (const std::invalid_argument& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
