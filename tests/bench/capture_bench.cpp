// capture-bench MODEL INPUT TAP ROUNDS: prints for bench.py the median seconds of a plain pass, of
// one with a tap, and of one that keeps every node.

#include "model/data/dataset.h"
#include "model/formats/open.h"
#include "model/runtime/runner.h"
#include "tests/bench/in_turn.h"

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

    Runner plain(network, {});
    Runner tapped(network, {}, {{one.begin(), one.end()}});
    Runner keeping(network, {}, all);
    printMediansInTurn(
        {[&] { plain.run(inputs); }, [&] { tapped.run(inputs); }, [&] { keeping.run(inputs); }},
        std::stoi(argv[4]));
}
