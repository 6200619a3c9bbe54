#include "model/inspect/score_kind.h"

#include <algorithm>

namespace moduscope {
namespace {

using Names = std::set<std::string_view, std::less<>>;

enum class Values {
    /// They do not depend on the input.
    Constant,
    Probabilities,
    LogProbabilities,
    NonNegative,
    Any,
};

/// Picks, moves, averages or limits values, and so leaves them what they are.
bool keepsMeaning(std::string_view op)
{
    static const Names names = {"select",       "slice",     "narrow",     "index",
                                "index_select", "gather",    "split",      "split_with_sizes",
                                "chunk",        "unbind",    "flip",       "clone",
                                "copy",         "_to_copy",  "float",      "mean",
                                "amax",         "max",       "clamp",      "clip",
                                "clamp_min",    "clamp_max", "nan_to_num", "interpolate"};
    return isReshape(op) || mayPassThrough(op) || names.contains(op) || op.starts_with("upsample_")
        || op.find("pool") != op.npos;
}

bool combines(std::string_view op)
{
    static const Names names = {"add", "sub", "rsub", "mul",    "div",
                                "sum", "neg", "cat",  "concat", "stack"};
    return names.contains(op);
}

bool isSquashing(std::string_view op)
{
    static const Names names = {"sigmoid", "hardsigmoid", "special_expit",
                                "softmax", "_softmax",    "special_softmax"};
    return names.contains(op);
}

bool isLayerOperator(std::string_view op)
{
    static const Names names = {"linear", "addmm", "mm", "bmm", "matmul", "einsum"};
    return names.contains(op) || op.find("conv") != op.npos;
}

class Tracer {
public:
    explicit Tracer(const Listing& listing)
        : m_listing(listing)
    {
    }

    /// Of values that are made from these operators' results without changing their meaning.
    Values combined(const std::vector<SiteId>& sources, int depth)
    {
        Values all = Values::Constant;
        for (const SiteId source : sources) {
            if (const Values own = valuesOf(source, depth + 1); own != Values::Constant)
                all = all == Values::Constant || all == own ? own : Values::Any;
        }
        return all;
    }

    bool followsLayer(const std::vector<SiteId>& sources, int depth = 0)
    {
        return depth < deepest && std::ranges::any_of(sources, [&](SiteId site) {
                   if (site == 0 || !m_visited.insert(site).second)
                       return false;
                   const std::string& op = m_listing.currentOperator(site);
                   const bool passes = keepsMeaning(op) || combines(op) || isSquashing(op)
                       || op == "exp" || op.find("log") != op.npos
                       || op.find("batch_norm") != op.npos;
                   return isLayerOperator(op)
                       || (passes && followsLayer(m_listing.sites[site].sources, depth + 1));
               });
    }

private:
    static constexpr int deepest = 500;

    Values valuesOf(SiteId site, int depth)
    {
        if (site == 0 || depth > deepest)
            return Values::Any;
        const auto [known, isNew] = m_known.try_emplace(site, Values::Any);
        if (isNew)
            known->second = work(site, depth);
        return known->second;
    }

    Values work(SiteId site, int depth)
    {
        static const Names nonNegative = {"relu",   "relu6", "softplus",  "abs",
                                          "square", "sqrt",  "reciprocal"};
        const std::vector<SiteId>& sources = m_listing.sites[site].sources;
        const std::string& op = m_listing.currentOperator(site);
        const auto reads = [&](std::string_view other) {
            return std::ranges::any_of(
                sources, [&](SiteId source) { return m_listing.currentOperator(source) == other; });
        };
        if (sources.empty())
            return Values::Constant;
        if (isSquashing(op) || (op == "div" && reads("exp") && reads("sum")))
            return Values::Probabilities;
        if (op.ends_with("log_softmax") || op.starts_with("log_sigmoid"))
            return Values::LogProbabilities;
        if (nonNegative.contains(op))
            return Values::NonNegative;
        if (op != "exp" && op != "log" && !keepsMeaning(op) && !combines(op))
            return Values::Any;

        const Values given = combined(sources, depth);
        if (op == "exp")
            return given == Values::LogProbabilities ? Values::Probabilities : Values::NonNegative;
        if (op == "log")
            return given == Values::Probabilities ? Values::LogProbabilities : Values::Any;
        if (given == Values::Any && isCutAtZero(m_listing.sites[site], op))
            return Values::NonNegative;
        // The difference of two probabilities, or of two rectified values, may be negative.
        const bool isSigned =
            op == "neg" || (op == "sub" && (sources.size() > 1 || given != Values::Probabilities));
        return isSigned ? Values::Any : given;
    }

    static bool isCutAtZero(const Site& site, std::string_view op)
    {
        return (op.starts_with("clamp") || op == "clip")
            && std::ranges::any_of(site.settings, [](const Setting& setting) {
                   return setting.name == "min" && setting.value != "None"
                       && !setting.value.starts_with('-');
               });
    }

    const Listing& m_listing;
    std::map<SiteId, Values> m_known;
    std::set<SiteId> m_visited;
};

} // namespace

Ending endingOf(const Listing& listing, const OutputSpec& output)
{
    Tracer tracer(listing);
    const Values values = tracer.combined(output.sources, 0);
    Ending ending{.isDirect = tracer.followsLayer(output.sources)};
    if (values == Values::Probabilities)
        ending.kind = ScoreKind::Probabilities;
    else if (values != Values::NonNegative)
        ending.kind = ScoreKind::Logits;
    ending.isLogarithm = values == Values::LogProbabilities;
    return ending;
}

} // namespace moduscope
