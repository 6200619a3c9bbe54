#include "app/cli/commands.h"
#include "model/data/text/tokeniser.h"
#include "model/language/attribution.h"
#include "model/language/text_model.h"

#include <iomanip>
#include <set>

namespace moduscope::cli {
namespace {

/// All that `prompt` has found, and how to write it.
struct Findings {
    const Network& network;
    EncodedPrompt prompt;
    PromptReply reply;
    Continuation continuation;
    std::vector<double> attribution;
    /// As the tokenizer decodes each id by itself.
    std::map<int64_t, std::string> texts;
    std::string generatedText;

    bool hasDecoder() const { return prompt.kind == LanguageKind::EncoderDecoder; }

    void decode(const Tokenizer& tokenizer, const Progress& progress)
    {
        std::set<int64_t> ids(prompt.row.ids.begin(), prompt.row.ids.end());
        ids.insert(prompt.row.decoderIds.begin(), prompt.row.decoderIds.end());
        std::vector<Candidates> lists =
            prompt.kind == LanguageKind::None ? std::vector<Candidates>() : reply.answers;
        for (const std::vector<Candidates>& block : reply.lens.cells)
            lists.push_back(block.back());
        for (const Candidates& list : lists)
            std::ranges::transform(list, std::inserter(ids, ids.end()),
                                   &Predictions::Entry::classId);
        std::vector<std::vector<int64_t>> asked = {continuation.ids};
        for (const int64_t id : ids)
            asked.push_back({id});
        const Strings decoded = tokenizer.decode(asked, progress);
        generatedText = decoded.at(0);
        for (size_t index = 1; index < asked.size(); ++index)
            texts[asked[index].front()] = decoded.at(index);
    }

    std::string className(int64_t id) const
    {
        const Strings& names = network.origin().classNames;
        return id < std::ssize(names) ? names[id] : concat(id);
    }

    OrderedJson candidatesJson(const Candidates& candidates) const
    {
        OrderedJson list = OrderedJson::array();
        for (const auto& [id, probability] : candidates)
            list.push_back(
                {{"id", id},
                 {"text", prompt.kind == LanguageKind::None ? className(id) : texts.at(id)},
                 {"probability", probability}});
        return list;
    }

    OrderedJson tokensJson(const std::vector<int64_t>& ids, bool areScored) const
    {
        OrderedJson list = OrderedJson::array();
        for (size_t at = 0; at < ids.size(); ++at)
            list.push_back({{"id", ids[at]},
                            {"text", texts.at(ids[at])},
                            {"log_probability",
                             areScored ? orNull(reply.logProbabilities[at]) : OrderedJson()}});
        return list;
    }

    OrderedJson json(const Arguments& arguments) const
    {
        OrderedJson all = {{"tokens", tokensJson(prompt.row.ids, !hasDecoder())},
                           {"next", candidatesJson(reply.answers.front())}};
        if (hasDecoder())
            all["target"] = tokensJson(prompt.row.decoderIds, true);
        for (size_t mask = 0; prompt.kind == LanguageKind::Masked && mask < reply.answers.size();
             ++mask)
            all["masks"].push_back({{"position", prompt.questions()[mask]},
                                    {"next", candidatesJson(reply.answers[mask])}});
        for (size_t block = 0; block < reply.lens.blocks.size(); ++block)
            all["lens"].push_back({{"path", reply.lens.blocks[block]},
                                   {"next", candidatesJson(reply.lens.cells[block].back())}});
        if (arguments.generate > 0)
            all["generated"] = {{"ids", continuation.ids}, {"text", generatedText}};
        if (arguments.attribute)
            all["attribution"] = attribution;
        return all;
    }

    std::string candidatesText(const Candidates& candidates) const
    {
        Strings parts;
        for (const auto& [id, probability] : candidates)
            parts.push_back(concat(
                prompt.kind == LanguageKind::None ? className(id) : prompt.vocabulary->titleOf(id),
                ' ', std::fixed, std::setprecision(1), 100 * probability, '%'));
        return join(parts, "  ");
    }

    std::string tokensText(const std::vector<int64_t>& ids, bool areScored,
                           bool areAttributed) const
    {
        const auto figure = [](std::optional<double> value) {
            return concat(std::setw(16),
                          value ? concat(std::fixed, std::setprecision(3), *value) : "", "  ");
        };
        std::string text = concat(areScored ? " Log-probability  " : "",
                                  areAttributed ? "     Attribution  " : "", "Token\n");
        for (size_t at = 0; at < ids.size(); ++at)
            text += concat(areScored ? figure(reply.logProbabilities[at]) : "",
                           areAttributed ? figure(attribution[at]) : "",
                           prompt.vocabulary->titleOf(ids[at]), '\n');
        return text + '\n';
    }

    std::string text(const Arguments& arguments) const
    {
        std::string all =
            tokensText(prompt.row.ids, prompt.kind == LanguageKind::Causal, arguments.attribute);
        if (prompt.row.decoderIds.size() > 1)
            all += tokensText(prompt.row.decoderIds, true, false);
        for (size_t block = 0; block < reply.lens.blocks.size(); ++block)
            all += concat(reply.lens.blocks[block], ": ",
                          candidatesText(reply.lens.cells[block].back()), '\n');
        for (const Candidates& answer : reply.answers)
            all += concat(prompt.kind == LanguageKind::None         ? "Class"
                              : prompt.kind == LanguageKind::Masked ? "Mask"
                                                                    : "Next",
                          ": ", candidatesText(answer), '\n');
        return arguments.generate > 0 ? concat(all, "Greedy: ", generatedText, '\n') : all;
    }
};

} // namespace

void runPrompt(const Arguments& arguments, const Progress& progress, Output& output)
{
    const RunOptions run = runOptions(arguments);
    if (arguments.prompt.text.empty())
        fail("the prompt is empty; give one with --text");
    const Network network = loadEdited(arguments, progress, output);
    network.requireRunnable();
    const Progress quiet{progress.stop, {}, progress.onStage};
    inContext(arguments.model.string(), [&] {
        const std::string& tokenizer = arguments.dataOptions.tokenizer;
        Findings found{network, encodePrompt(network, arguments.prompt, tokenizer, quiet)};
        TextModel model(network, run, !arguments.exact);
        found.reply = model.reply(found.prompt, arguments.top, arguments.lens ? 1 : 0, quiet);
        if (found.reply.answers.front().empty())
            fail("it scores neither its vocabulary nor classes of a whole text");
        while (std::ssize(found.continuation.ids) < arguments.generate
               && !found.continuation.hasEnded)
            model.extend(found.prompt, found.continuation, quiet);
        if (arguments.attribute) {
            const Explained best{found.reply.answers.front().front().classId,
                                 found.prompt.questions().front(),
                                 found.prompt.vocabulary->special};
            found.attribution =
                attributeToTokens(network, found.prompt.inputsFor(network), best, run, quiet);
            found.attribution.resize(found.prompt.row.ids.size());
        }
        found.decode(Tokenizer(network, tokenizer), quiet);
        output.warn(model.warnings());
        output.json = found.json(arguments);
        output.json["device"] = model.device().name;
        output.text = found.text(arguments);
    });
}

} // namespace moduscope::cli
