#include "model/base/error.h"

#include <c10/util/Exception.h>

namespace moduscope {
namespace {

/// TorchScript puts the cause after its traceback; everything else puts it first.
std::string_view causeIn(std::string_view report)
{
    if (report.find("Traceback of TorchScript") != std::string_view::npos) {
        const size_t marker = report.rfind("Error: ");
        if (marker != std::string_view::npos)
            report.remove_prefix(marker + std::string_view("Error: ").size());
    }
    // nlohmann-json starts with an identifier such as "[json.exception.parse_error.101]".
    if (report.starts_with("[json.exception."))
        report.remove_prefix(report.find(']') + 1);
    report = trimmed(report);
    return trimmed(report.substr(0, report.find('\n')));
}

} // namespace

Error toError(const std::exception& exception)
{
    if (const auto* error = dynamic_cast<const Error*>(&exception))
        return *error;
    if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr)
        return Error("out of memory");
    const auto* torchError = dynamic_cast<const c10::Error*>(&exception);
    const std::string_view report =
        torchError != nullptr ? torchError->what_without_backtrace() : exception.what();
    const std::string_view cause = causeIn(report);
    return Error(std::string(cause), cause == trimmed(report) ? "" : std::string(report));
}

} // namespace moduscope
