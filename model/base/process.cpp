#include "model/base/process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <fcntl.h>
#include <optional>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace moduscope {

// It has a name because Coprocess holds a Child.
inline namespace children {

class Pipe {
public:
    Pipe()
    {
        if (pipe2(m_ends.data(), O_CLOEXEC) != 0)
            fail(causeOf(errno));
        fcntl(reader(), F_SETFL, O_NONBLOCK);
    }
    ~Pipe()
    {
        close(reader());
        close(writer());
    }
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    int reader() const { return m_ends[0]; }
    int writer() const { return m_ends[1]; }

    /// Appends what has arrived, without waiting. One read empties a pipe of the usual size.
    void drainInto(std::string& text) const
    {
        std::array<char, 1 << 16> buffer;
        text.append(buffer.data(),
                    std::max<ssize_t>(0, read(reader(), buffer.data(), buffer.size())));
    }

private:
    std::array<int, 2> m_ends = {};
};

/// Leads a process group of its own, so that its workers and downloads can be ended with it.
class Child {
public:
    /// `streams` are its stdin, stdout and stderr, with -1 for /dev/null.
    Child(Strings command, const std::array<int, 3>& streams)
    {
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        for (int stream = 0; stream < 3; ++stream) {
            if (streams.at(stream) < 0)
                posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
            else
                posix_spawn_file_actions_adddup2(&files, streams.at(stream), stream);
        }
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

        std::vector<char*> arguments;
        for (std::string& word : command)
            arguments.push_back(word.data());
        arguments.push_back(nullptr);
        const int error =
            posix_spawnp(&m_id, arguments.front(), &files, &attributes, arguments.data(), environ);
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&files);
        if (error != 0)
            fail(causeOf(error));
    }
    ~Child()
    {
        kill(-m_id, SIGKILL);
        waitpid(m_id, nullptr, 0);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    /// Nothing while it runs. It is not reaped yet, so its id cannot pass to another process.
    std::optional<std::string> failure() const
    {
        siginfo_t info = {};
        if (waitid(P_PID, m_id, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0)
            return std::nullopt;
        if (info.si_status == 0)
            return "";
        return concat(info.si_code == CLD_EXITED ? "exit status " : "signal ", info.si_status);
    }

private:
    pid_t m_id = 0;
};

} // namespace children

ProcessEnd runProcess(const Strings& command, const std::function<void(const std::string&)>& onLine,
                      const Progress& progress)
{
    constexpr int longestWaitMs = 50;
    constexpr size_t keptErrorOutput = 20'000;
    const Pipe output;
    const Pipe errors;
    const Child child(command, {-1, output.writer(), errors.writer()});
    std::string lines;
    std::string errorOutput;
    for (int waitMs = 1;;) {
        progress.throwIfCancelled();
        std::array<pollfd, 2> pipes = {
            {{output.reader(), POLLIN, 0}, {errors.reader(), POLLIN, 0}}};
        // A program that has just written is often about to end, which no pipe would tell.
        const bool hasWritten = poll(pipes.data(), pipes.size(), waitMs) > 0;
        waitMs = hasWritten ? 1 : std::min(2 * waitMs, longestWaitMs);
        const std::optional<std::string> failure = child.failure();
        output.drainInto(lines);
        errors.drainInto(errorOutput);
        errorOutput.erase(0, errorOutput.size() - std::min(errorOutput.size(), keptErrorOutput));
        for (size_t end = 0; (end = lines.find('\n')) != std::string::npos; lines.erase(0, end + 1))
            onLine(lines.substr(0, end));
        if (failure)
            return {*failure, errorOutput};
    }
}

/// A socket, since writing to one whose reader has ended need raise no signal.
struct Coprocess::State {
    std::array<int, 2> ends = {-1, -1};
    std::optional<Child> child;

    ~State() { std::ranges::for_each(ends, close); }
};

Coprocess::Coprocess(const Strings& command, const std::string& log)
    : m_state(std::make_unique<State>())
{
    std::array<int, 2>& ends = m_state->ends;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        fail(causeOf(errno));
    const std::unique_ptr<FILE, int (*)(FILE*)> errors(std::fopen(log.c_str(), "ae"), std::fclose);
    if (!errors)
        fail(causeOf(errno));
    m_state->child.emplace(command, std::array{ends[1], ends[1], fileno(errors.get())});
    close(std::exchange(ends[1], -1));
}

Coprocess::~Coprocess() = default;

void Coprocess::send(std::string_view bytes) const
{
    while (!bytes.empty()) {
        const ssize_t count = ::send(m_state->ends[0], bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            fail("it has ended");
        bytes.remove_prefix(std::max<ssize_t>(0, count));
    }
}

void Coprocess::receive(std::span<char> buffer) const
{
    while (!buffer.empty()) {
        const ssize_t count = read(m_state->ends[0], buffer.data(), buffer.size());
        if (count == 0 || (count < 0 && errno != EINTR))
            fail("it has ended");
        buffer = buffer.subspan(std::max<ssize_t>(0, count));
    }
}

std::string Coprocess::receiveLine(const Progress& progress) const
{
    constexpr int waitMs = 50;
    for (pollfd input = {m_state->ends[0], POLLIN, 0}; poll(&input, 1, waitMs) <= 0;) {
        progress.throwIfCancelled();
        if (ending())
            fail("it has ended"); // and what it has started still holds the socket
    }
    std::string line;
    for (char letter = 0; receive({&letter, 1}), letter != '\n';)
        line += letter;
    return line;
}

std::optional<std::string> Coprocess::ending() const
{
    return m_state->child->failure();
}

} // namespace moduscope
