#include "model/runtime/fallback.h"

#include <regex>

namespace moduscope {
namespace {

/// PyTorch's own message goes on with advice for Python programs.
Error shortageOn(const Device& device, const Network& network, const Error& cause)
{
    std::cmatch sizes;
    std::regex_search(cause.what(), sizes, std::regex("Tried to allocate .*? is free"));
    return Error(concat(device.name, " is out of memory for this model, whose weights take ",
                        bytesText(network.byteCount()), sizes.empty() ? "" : ". " + sizes.str()),
                 cause.what());
}

/// Likewise, where it lists every backend that has the operator.
std::string inBrief(const Error& cause)
{
    std::cmatch lacking;
    return std::regex_search(cause.what(), lacking, std::regex("Could not run ('[^']+') with"))
        ? "it lacks the operator " + lacking.str(1)
        : shortened(cause.what(), 400);
}

} // namespace

bool isOutOfMemory(const std::exception& exception)
{
    // By the text, which is all that TorchScript's interpreter keeps of an exception.
    static const std::regex shortage("out of memory|can't allocate memory|_STATUS_ALLOC_FAILED");
    return std::regex_search(exception.what(), shortage);
}

void runWithFallback(const Network& network, RunOptions options, Strings& warnings,
                     const std::function<void(const RunOptions&)>& job,
                     const std::function<bool(const Error&)>& isOfDevice)
{
    const bool mayFallBack = std::exchange(options.device.mayFallBack, false);
    try {
        job(options);
        return;
    } catch (const Cancelled&) {
        throw;
    } catch (const std::exception& exception) {
        const Error cause = toError(exception);
        if (options.device.isCpu() || !cause.answers().empty()
            || (isOfDevice && !isOfDevice(cause)))
            throw;
        const bool isShort = isOutOfMemory(cause);
        if (!mayFallBack && isShort)
            throw shortageOn(options.device, network, cause);
        if (!mayFallBack)
            throw;
        warnings.push_back(isShort ? concat("The model ran on the CPU, as ",
                                            shortageOn(options.device, network, cause).what(), '.')
                                   : concat("The model ran on the CPU, as it fails on ",
                                            options.device.name, ": ", inBrief(cause), '.'));
    }
    options.device = {};
    job(options);
}

} // namespace moduscope
