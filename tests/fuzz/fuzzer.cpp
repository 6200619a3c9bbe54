// What libFuzzer calls: moduscope-fuzz --target=NAME [libFuzzer's arguments]

#include "model/base/error.h"
#include "tests/fuzz/bundle.h"
#include "tests/fuzz/json_mutation.h"
#include "tests/fuzz/targets.h"

#include <algorithm>
#include <cstring>
#include <iostream>
#include <span>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t maxSize);
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __lsan_do_recoverable_leak_check();

namespace moduscope::fuzz {
namespace {

Target chosen = nullptr;

void mutateBytes(std::string& bytes)
{
    constexpr size_t room = 64;
    const size_t size = bytes.size();
    bytes.resize(size + room);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

/// Keeps the frame around what it changes: a bundle's entries, or the length of a safetensors
/// header.
void mutate(std::string& input, std::mt19937& random)
{
    constexpr size_t lengthBytes = sizeof(uint64_t);
    uint64_t length = UINT64_MAX;
    if (input.size() > lengthBytes && input[lengthBytes] == '{')
        std::memcpy(&length, input.data(), lengthBytes);

    if (Bundle bundle = unbundle(input); !bundle.empty()) {
        std::vector<size_t> sizes;
        for (const Entry& entry : bundle)
            sizes.push_back(entry.bytes.size() + 1);
        mutate(bundle[std::discrete_distribution<size_t>(sizes.begin(), sizes.end())(random)].bytes,
               random);
        input = bundled(bundle);
    } else if (length != UINT64_MAX && length <= input.size() - lengthBytes) {
        std::string header = input.substr(lengthBytes, length);
        mutate(header, random);
        input.replace(lengthBytes, length, header);
        length = header.size();
        std::memcpy(input.data(), &length, lengthBytes);
    } else if (auto json =
                   input.starts_with('{') ? mutateJson(input, random, mutateBytes) : std::nullopt) {
        input = std::move(*json);
    } else {
        mutateBytes(input);
    }
}

} // namespace
} // namespace moduscope::fuzz

/// LibTorch's zip reader leaks its index when its constructor refuses an archive.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions()
{
    return "leak:mz_zip_reader_";
}

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments)
{
    using namespace moduscope::fuzz;
    // libFuzzer ignores arguments that start with two hyphens.
    for (const auto& [name, target] : targets()) {
        for (const char* argument : std::span(*arguments, *count))
            chosen = argument == "--target=" + name ? target : chosen;
    }
    if (chosen != nullptr)
        return 0;
    std::cerr << "Give --target=NAME, with one of:";
    for (const auto& target : targets())
        std::cerr << ' ' << target.first;
    std::cerr << '\n';
    std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size)
{
    // libFuzzer's own search follows most inputs here, and takes most of the time.
    constexpr int inputsPerLeakSearch = 5000;
    static int inputs = 0;
    if (++inputs % inputsPerLeakSearch == 0 && __lsan_do_recoverable_leak_check() != 0)
        std::abort();
    try {
        moduscope::fuzz::chosen({reinterpret_cast<const char*>(data), size});
    } catch (const moduscope::Error&) {
        return 0; // the right answer to most inputs
    }
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned seed)
{
    std::mt19937 random(seed);
    std::string input(reinterpret_cast<const char*>(data), size);
    // The frame has to be damaged too, now and then.
    const bool keepsFrame = random() % 8 != 0;
    if (keepsFrame)
        moduscope::fuzz::mutate(input, random);
    if (!keepsFrame || input.size() > maxSize)
        return LLVMFuzzerMutate(data, size, maxSize);
    std::ranges::copy(input, data);
    return input.size();
}
