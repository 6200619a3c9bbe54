#include "model/inspect/score_kind.h"
#include "model/graph/traits.h"

#include <algorithm>

namespace moduscope {
namespace {

enum class Values {
    /// They do not depend on the input.
    Constant,
    Probabilities,
    LogProbabilities,
    NonNegative,
    Any,
};

bool keepsMeaning(std::string_view op)
{
    return hasTrait(op, Trait::Reshape) || hasTrait(op, Trait::PassesThrough)
        || hasTrait(op, Trait::Selects);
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
                   const bool passes = keepsMeaning(op) || hasTrait(op, Trait::Combines)
                       || hasTrait(op, Trait::Squashing) || op == "exp" || op.find("log") != op.npos
                       || hasTrait(op, Trait::BatchNorm);
                   return hasTrait(op, Trait::MixesChannels)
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
        const std::vector<SiteId>& sources = m_listing.sites[site].sources;
        const std::string& op = m_listing.currentOperator(site);
        const auto reads = [&](std::string_view other) {
            return std::ranges::any_of(
                sources, [&](SiteId source) { return m_listing.currentOperator(source) == other; });
        };
        if (sources.empty())
            return Values::Constant;
        if (hasTrait(op, Trait::Squashing) || (op == "div" && reads("exp") && reads("sum")))
            return Values::Probabilities;
        if (hasTrait(op, Trait::LogSquashing))
            return Values::LogProbabilities;
        if (hasTrait(op, Trait::NonNegative))
            return Values::NonNegative;
        if (op != "exp" && op != "log" && !keepsMeaning(op) && !hasTrait(op, Trait::Combines))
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
        return hasTrait(op, Trait::Clamp)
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
