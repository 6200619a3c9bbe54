// prompt-bench MODEL TEXT ROUNDS: prints for bench.py the median seconds of a plain pass, and of a
// prompt with a lens of one position and of as many as the window shows.

#include "model/formats/open.h"
#include "model/language/text_model.h"
#include "model/runtime/runner.h"
#include "tests/bench/in_turn.h"

int main(int argc, char** argv)
{
    using namespace moduscope;
    if (argc != 4)
        return 2;
    const Network network = openModel(argv[1]);
    const auto encoded = [&] { return encodePrompt(network, {argv[2]}, {}, {}); };
    const NamedTensors inputs = encoded().inputsFor(network);
    Runner plain(network, {});
    TextModel model(network, {});
    printMediansInTurn({[&] { plain.run(inputs); }, [&] { model.reply(encoded(), 5, 1, {}); },
                        [&] { model.reply(encoded(), 5, 24, {}); }},
                       std::stoi(argv[3]));
}
