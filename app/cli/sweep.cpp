#include "model/eval/sweep.h"

#include "app/cli/commands.h"
#include "model/transforms/transform.h"

#include <algorithm>
#include <charconv>
#include <iomanip>

namespace moduscope::cli {
namespace {

/// What does not read as the option's type stays text, for checkedOptions() to refuse.
OptionValue valueOf(const Transform& transform, const std::string& name, const std::string& text)
{
    const auto spec = std::ranges::find(transform.options, name, &OptionSpec::name);
    if (spec == transform.options.end() || std::holds_alternative<std::string>(spec->initial))
        return text;
    if (const std::string word = lowercase(text); word == "true" || word == "false")
        return word == "true";
    double number = 0;
    const char* end = text.data() + text.size();
    const std::from_chars_result read = std::from_chars(text.data(), end, number);
    return read.ec == std::errc() && read.ptr == end ? OptionValue(number) : OptionValue(text);
}

Step stepOf(const Arguments& arguments)
{
    Step step{arguments.op, arguments.select.value_or(".")};
    for (const std::string& setting : arguments.settings) {
        const size_t sign = setting.find('=');
        if (sign == std::string::npos)
            fail("--set: ", inQuotes(setting), " is not a pair such as amount=0.5");
        const std::string name = setting.substr(0, sign);
        step.options[name] = valueOf(transformNamed(step.op), name, setting.substr(sign + 1));
    }
    inContext(step.op, [&] { checkedOptions(step); });
    return step;
}

OrderedJson sweepJson(const Sweep& sweep, const RunOptions& run)
{
    OrderedJson options = OrderedJson::object();
    for (const auto& option : sweep.step.options)
        std::visit([&](const auto& value) { options[option.first] = value; }, option.second);
    OrderedJson modules = OrderedJson::array();
    for (size_t i = 0; i < sweep.points.size(); ++i) {
        const Sweep::Point& point = sweep.points[i];
        modules.push_back(point.isMeasured()
                              ? OrderedJson{{"path", sweep.paths[i]},
                                            {"accuracy", point.accuracy},
                                            {"accuracy_lost", point.lost},
                                            {"fixed", point.fixed},
                                            {"broken", point.broken},
                                            {"p_value", point.pValue},
                                            {"reused", point.usedCache},
                                            {"seconds", point.seconds}}
                              : OrderedJson{{"path", sweep.paths[i]}, {"refused", point.refusal}});
        if (!sweep.heads.empty())
            modules.back()["head"] = sweep.heads[i];
        if (sweep.perplexity && point.isMeasured())
            modules.back()["perplexity"] = point.perplexity;
        if (sweep.figure && point.isMeasured())
            modules.back()[sweep.figure->key] = point.figure;
    }
    OrderedJson json = {{"op", sweep.step.op},
                        {"options", options},
                        {"samples", sweep.count},
                        {"unit", sweep.unit},
                        {"accuracy", sweep.accuracy},
                        {"device", sweep.device.name},
                        {"precision", precisionName(run.precision)},
                        {"partial", sweep.isPartial()},
                        {"modules", modules}};
    if (sweep.perplexity)
        json["perplexity"] = *sweep.perplexity;
    if (sweep.figure)
        json[sweep.figure->key] = sweep.figure->value;
    return json;
}

std::string sweepText(const Sweep& sweep)
{
    std::string text = concat(sweep.perplexity ? "       Rise" : "Points lost", std::setw(12),
                              sweep.measure(), "    Fixed   Broken         p  Module\n");
    for (size_t i = 0; i < sweep.points.size(); ++i) {
        const Sweep::Point& point = sweep.points[i];
        text += point.isMeasured()
            ? concat(std::fixed, std::setprecision(2), std::setw(11), sweep.costOf(point),
                     std::setw(12), sweep.valueText(point), std::setw(9), point.fixed, std::setw(9),
                     point.broken, std::setprecision(4), std::setw(10), point.pValue, "  ",
                     sweep.titleAt(i), '\n')
            : concat(std::setw(11), "refused", std::string(42, ' '), sweep.titleAt(i), ": ",
                     point.refusal, '\n');
    }
    return concat(text, '\n', sweep.summary(), '\n');
}

} // namespace

void runSweep(const Arguments& arguments, const Progress& progress, Output& output)
{
    const Step step = stepOf(arguments);
    EvaluationOptions options = evaluationOptions(arguments);
    options.cache = std::make_shared<EvaluationCache>(arguments.cacheSize << 20);
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    network.requireRunnable();
    const auto data = openData(provenance, arguments, progress, output);

    const Sweep sweep = sweepModules(network, *data, step, options, progress);
    output.note(sweep.notes);
    output.warn(sweep.warnings);
    for (size_t i = 0; i < sweep.points.size(); ++i) {
        for (const std::string& warning : sweep.points[i].warnings)
            output.warnings.push_back(concat(sweep.titleAt(i), ": ", warning));
    }
    output.status = sweep.isPartial() ? interruptedStatus : 0;
    output.json = sweepJson(sweep, options.run);
    output.text = sweepText(sweep);
}

} // namespace moduscope::cli
