#include "core/platform/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <future>
#include <utility>

#include "core/support/error.h"

namespace irscope {
namespace {

struct Launch {
  std::vector<char*> arguments;
  std::vector<char*> environment;
  /// Its standard input, output and error.
  std::array<int, 3> streams{};
  /// Set by the child if it could not become the program.
  volatile int cause = 0;
};

[[noreturn]] void becomeWorker(Launch& launch, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  ::setpgid(0, 0);  // So that what a wrapper script starts is stopped with it.
  for (int stream = 0; stream < 3; ++stream) ::dup2(launch.streams.at(stream), stream);
  sigset_t none{};
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execvpe(launch.arguments[0], launch.arguments.data(), launch.environment.data());
  launch.cause = errno;
  ::_exit(1);
}

/// posix_spawn cannot tie the child to us, and fork would copy the page tables of a large model.
pid_t spawn(Launch& launch) {
  sigset_t all{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
  const pid_t parent = ::getpid();
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions): see above
  if (child == 0) becomeWorker(launch, parent);
  if (child < 0) launch.cause = errno;
  return child;
}

/// It stays a zombie, so that its id is not given to another process.
bool hasEnded(pid_t child, int flags) {
  siginfo_t info{};
  TEMP_FAILURE_RETRY(::waitid(P_PID, child, &info, WEXITED | WNOWAIT | flags));
  return info.si_pid != 0;
}

}  // namespace

Process::Process(std::vector<std::string> command, Output output,
                 const std::vector<std::string>& environment) {
  std::array<int, 2> sockets{};
  log_ = ::memfd_create("irscope-log", MFD_CLOEXEC);
  if (log_ < 0 || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    const int cause = errno;
    ::close(log_);
    fail("cannot start ", command[0], ": ", std::strerror(cause));
  }
  socket_ = sockets[0];

  Launch launch{.streams = {sockets[1], output == Output::Socket ? sockets[1] : log_, log_}};
  std::vector<std::string> added = environment;
  for (std::string& word : command) launch.arguments.push_back(word.data());
  for (std::string& entry : added) launch.environment.push_back(entry.data());
  for (char** entry = environ; *entry != nullptr; ++entry) launch.environment.push_back(*entry);
  launch.arguments.push_back(nullptr);
  launch.environment.push_back(nullptr);

  std::promise<pid_t> started;
  std::future<pid_t> child = started.get_future();
  parent_ = std::thread([&launch, started = std::move(started)]() mutable {
    const pid_t id = spawn(launch);
    started.set_value(id);
    if (id > 0) hasEnded(id, 0);
  });
  id_ = std::max(child.get(), 0);
  ::close(sockets[1]);
  if (launch.cause == 0) return;
  stop();
  ::close(log_);
  fail("cannot start ", command[0], ": ", std::strerror(launch.cause));
}

Process::~Process() {
  stop();
  ::close(log_);
}

std::string Process::stop(std::chrono::milliseconds grace) {
  const auto deadline = Clock::now() + grace;
  while (id_ != 0 && Clock::now() < deadline && !hasEnded(id_, WNOHANG))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  if (id_ != 0) {
    ::kill(-id_, SIGKILL);
    ::kill(id_, SIGKILL);
  }
  if (parent_.joinable()) parent_.join();
  int status = 0;
  if (id_ != 0) TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0));
  id_ = 0;
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
  return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                             : cat("exit status ", WEXITSTATUS(status));
}

bool Process::await(int events, Clock::time_point deadline, const Progress& progress) {
  constexpr int kStepMilliseconds = 20;
  pollfd watched{.fd = socket_, .events = static_cast<short>(events)};
  while (::poll(&watched, 1, kStepMilliseconds) <= 0) {
    if (progress.isCancelled()) {
      stop();
      throw Cancelled();
    }
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

bool Process::awaitAnswer(Clock::time_point deadline, const Progress& progress) {
  return await(POLLIN, deadline, progress);
}

std::string Process::askForLine(std::string_view request, Clock::time_point deadline,
                                const Progress& progress) {
  while (!request.empty()) {
    if (!await(POLLOUT, deadline, progress)) return {};
    const ssize_t sent =
        ::send(socket_, request.data(), request.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) return {};
    request.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  std::string line;
  std::array<char, 1 << 14> piece{};
  while (!line.ends_with('\n')) {
    if (!await(POLLIN, deadline, progress)) return {};
    const ssize_t count = TEMP_FAILURE_RETRY(::read(socket_, piece.data(), piece.size()));
    if (count <= 0) return {};
    line.append(piece.data(), count);
  }
  line.pop_back();
  return line;
}

std::string Process::takeLog() {
  struct stat status{};
  if (::fstat(log_, &status) != 0 || std::cmp_less_equal(status.st_size, logTaken_)) return {};
  std::string text(status.st_size - logTaken_, '\0');
  text.resize(std::max<ssize_t>(::pread(log_, text.data(), text.size(), logTaken_), 0));
  logTaken_ += text.size();
  return text;
}

}  // namespace irscope
