#pragma once

#include "model/core/text.h"

#include <exception>
#include <stdexcept>
#include <string>

namespace moduscope {

/// A failure to show to the user: what() is one plain message, details() an optional trace.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, std::string details = {})
        : std::runtime_error(message)
        , m_details(std::move(details))
    {
    }

    const std::string& details() const { return m_details; }

private:
    std::string m_details;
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
        throw Error(concat(context, ": ", cause.what()), cause.details());
    }
}

} // namespace moduscope
