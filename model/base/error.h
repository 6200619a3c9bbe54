#pragma once

#include "model/base/text.h"

#include <exception>
#include <stdexcept>
#include <string>

namespace moduscope {

/// One way to settle a question that only the user can answer. The error's message names the same
/// option for the command line, and the window shows each answer as a button.
struct Answer {
    enum class Setting {
        Normalisation,
        LabelMap,
        Tokenizer,
        Output,
        Scores,
        Task,
        SampleRate,
        // These four are about the architecture. Several arguments are one to a line.
        Architecture,
        Arguments,
        InputShape,
        Base,
    };

    Setting setting = Setting::Normalisation;
    /// As the option of that name takes it.
    std::string value;
    std::string title;

    bool operator==(const Answer&) const = default;
};

/// A failure to show to the user: what() is one plain message, details() an optional trace.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, std::string details = {},
                   std::vector<Answer> answers = {})
        : std::runtime_error(message)
        , m_details(std::move(details))
        , m_answers(std::move(answers))
    {
    }

    const std::string& details() const { return m_details; }
    /// Empty unless the error is a question.
    const std::vector<Answer>& answers() const { return m_answers; }

private:
    std::string m_details;
    std::vector<Answer> m_answers;
};

/// Unwinds a job whose stop was requested. It is not a failure, so it is not an Error.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

template <typename... Parts> [[noreturn]] void fail(const Parts&... parts)
{
    throw Error(concat(parts...));
}

/// Any exception as an Error, with the backtraces of LibTorch and TorchScript moved to details().
Error toError(const std::exception& exception);

/// Calls `function`. Whatever it throws, except Cancelled, leaves as Error("context: cause").
template <typename Function> decltype(auto) inContext(std::string_view context, Function&& function)
{
    try {
        return std::forward<Function>(function)();
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& exception) {
        const Error cause = toError(exception);
        throw Error(concat(context, ": ", cause.what()), cause.details(), cause.answers());
    }
}

} // namespace moduscope
