// capture-bench MODEL INPUT TAP ROUNDS: prints for bench.py the median seconds of a plain pass, of
// one with a tap, and of one that keeps every node.

#include "model/data/dataset.h"
#include "model/formats/open.h"
#include "model/runtime/runner.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>

int main(int argc, char** argv)
{
    using namespace moduscope;
    if (argc != 5)
        return 2;
    const Network network = openModel(argv[1]);
    const NamedTensors inputs = readInput(argv[2], network).tensors;
    const std::vector<SiteId>& one = network.module(argv[3])->sites;
    Taps all;
    for (const Outline::Node& node : network.outline().nodes()) {
        if (node.module->kind != ModuleKind::Reshape)
            all.kept.insert(node.module->sites.begin(), node.module->sites.end());
    }

    std::array runners = {Runner(network, {}), Runner(network, {}, {{one.begin(), one.end()}}),
                          Runner(network, {}, all)};
    std::array<std::vector<double>, 3> seconds;
    // In turn, so that all meet the same noise. The first round warms up.
    for (int round = 0; round <= std::stoi(argv[4]); ++round) {
        for (size_t i = 0; i < runners.size(); ++i) {
            const auto start = std::chrono::steady_clock::now();
            const PassResult pass = runners[i].run(inputs);
            if (round > 0)
                seconds[i].push_back(
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
                        .count());
        }
    }
    for (std::vector<double>& times : seconds) {
        std::ranges::sort(times);
        std::cout << (&times == seconds.data() ? '[' : ',') << times[times.size() / 2];
    }
    std::cout << "]\n";
}
