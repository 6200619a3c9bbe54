#include "model/eval/distributed/launch.h"

#include "model/base/error.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

namespace moduscope {
namespace {

std::string_view variable(const char* name)
{
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

int number(const char* name, int least, int most)
{
    const std::string_view text = variable(name);
    int value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || value < least || value > most)
        fail("the environment variable ", name, " is ", inQuotes(text),
             ", but must be a whole number from ", least, " to ", most);
    return value;
}

} // namespace

std::optional<Launch> Launch::fromEnvironment()
{
    // Clusters set some of them for every process, such as all but LOCAL_RANK in each pod of a job.
    constexpr std::array names = {"RANK", "LOCAL_RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"};
    if (std::ranges::any_of(names, [](const char* name) { return variable(name).empty(); }))
        return std::nullopt;
    constexpr int most = 65'535;
    Launch launch;
    launch.size = number("WORLD_SIZE", 1, most);
    if (launch.size == 1)
        return std::nullopt;
    launch.rank = number("RANK", 0, launch.size - 1);
    launch.localRank = number("LOCAL_RANK", 0, most);
    launch.address = variable("MASTER_ADDR");
    launch.port = uint16_t(number("MASTER_PORT", 1, most));
    launch.agentServes = variable("TORCHELASTIC_USE_AGENT_STORE") == "True";
    if (constexpr const char* name = "MODUSCOPE_RANK_TIMEOUT"; !variable(name).empty())
        launch.patience = std::chrono::seconds(number(name, 1, most));
    return launch;
}

Device Launch::deviceFor(std::string_view request) const
{
    Device device = chooseDevice(request);
    if (device.isCpu() || request == device.name)
        return device;
    // A scheduler may show each process only its own GPU.
    const std::vector<Device> devices = availableDevices();
    device.name = devices[localRank % (devices.size() - 1)].name;
    return device;
}

} // namespace moduscope
