#include "model/transforms/registry.h"

namespace moduscope {
namespace {

void setScores(Edit& edit)
{
    edit.network.program(); // which throws for a file of weights
    const std::string& output = edit.option<std::string>("output");
    const std::string& kind = edit.option<std::string>("kind");
    Strings parts;
    edit.network.amendOrigin([&](Origin& origin) {
        if (!output.empty()) {
            origin.scores.output = output;
            parts.push_back("are the output " + inQuotes(output));
        }
        if (kind != "unchanged") {
            origin.scores.kind = scoreKindNamed(kind);
            parts.push_back("are read as " + kind);
        }
    });
    if (parts.empty())
        fail("give an 'output', a 'kind' or both");
    edit.summary = concat("The class scores ", join(parts, ", and "), '.');
}

} // namespace

Transform scoresTransform()
{
    Strings kinds = scoreKindNames();
    kinds.insert(kinds.begin(), "unchanged");
    return {"scores",
            "Say what the scores are",
            "Names the output that holds the class scores, and what they mean, where the model's "
            "graph does not tell. It changes nothing that the model computes.",
            {{"output", "Output, by name or number from 0", std::string()},
             {"kind", "Kind", kinds.front(), /*required=*/false, kinds}},
            setScores,
            /*needsProgram=*/true,
            /*bearsOnData=*/true};
}

} // namespace moduscope
