#pragma once

#include "model/base/progress.h"

#include <memory>
#include <optional>
#include <span>

namespace moduscope {

/// How a child process ended.
struct ProcessEnd {
    /// "exit status 1", "signal 9". Empty for success.
    std::string failure;
    /// The last part of what it wrote to stderr.
    std::string errorOutput;
};

/// Runs a program, found on PATH unless its name has a slash, with no shell and no input, and
/// passes each line of its stdout to `onLine`. Whatever it has started is killed when it ends,
/// when the job is cancelled, and when `onLine` throws. Throws Error if it cannot be started.
ProcessEnd runProcess(const Strings& command, const std::function<void(const std::string&)>& onLine,
                      const Progress& progress);

/// A program that answers requests on its stdin through its stdout, for as long as this lasts.
class Coprocess {
public:
    /// Its stderr is appended to `log`. Throws Error if it cannot be started.
    explicit Coprocess(const Strings& command, const std::string& log = "/dev/null");
    ~Coprocess();

    // These throw Error once the program has ended.
    void send(std::string_view bytes) const;
    void receive(std::span<char> buffer) const;
    std::string receiveLine(const Progress& progress = {}) const;

    /// As ProcessEnd::failure. Nothing while it runs.
    std::optional<std::string> ending() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace moduscope
