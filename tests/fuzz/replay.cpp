#include "model/base/error.h"
#include "tests/fuzz/targets.h"

#include <filesystem>
#include <fstream>
#include <iostream>

namespace {

namespace fs = std::filesystem;

std::string contentOf(const fs::path& path)
{
    std::ifstream stream(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

/// The message with which an input is refused, or "accepted".
std::string outcomeOf(moduscope::fuzz::Target target, const fs::path& path)
{
    try {
        target(contentOf(path));
        return "accepted";
    } catch (const moduscope::Error& error) {
        return error.what();
    }
}

} // namespace

/// fuzz-replay FOLDER. Each line of its `expected.txt` is "target/file: a part of the outcome".
/// Without sanitizers a fault need not crash, so the outcome is what shows that it stays mended.
int main(int argc, char** argv)
{
    using namespace moduscope;
    if (argc != 2) {
        std::cerr << "Usage: fuzz-replay FOLDER\n";
        return 2;
    }
    const fs::path folder = argv[1];
    std::map<std::string, std::string> expected;
    for (const std::string& line : split(contentOf(folder / "expected.txt"), '\n')) {
        if (const size_t colon = line.find(": "); colon != line.npos)
            expected[line.substr(0, colon)] = line.substr(colon + 2);
    }

    int failures = 0;
    for (const auto& [name, target] : fuzz::targets()) {
        for (const fs::path& path : fs::directory_iterator(folder / name)) {
            const std::string key = path.lexically_relative(folder);
            std::cout << key << ": " << std::flush;
            const std::string outcome = outcomeOf(target, path);
            std::cout << outcome << '\n';
            const auto wanted = expected.extract(key);
            if (!wanted || outcome.find(wanted.mapped()) == outcome.npos) {
                std::cout << "  FAILED: expected " << (wanted ? wanted.mapped() : "a line for it")
                          << '\n';
                ++failures;
            }
        }
    }
    for (const auto& missing : expected)
        std::cout << "FAILED: there is no " << missing.first << '\n';
    return failures == 0 && expected.empty() ? 0 : 1;
}
