#include "model/core/adapter_config.h"

#include "model/base/json.h"

#include <cmath>
#include <regex>

namespace moduscope {
namespace {

constexpr const char* fileName = "adapter_config.json";

bool isSet(const OrderedJson& json, const char* key)
{
    const OrderedJson value = json.value(key, OrderedJson());
    return !value.empty() && value != false;
}

} // namespace

std::optional<AdapterConfig> AdapterConfig::of(const Origin& origin)
{
    if (origin.adapterConfig.empty())
        return std::nullopt;
    return inContext(fileName, [&] {
        const OrderedJson json = parseJson(origin.adapterConfig);
        AdapterConfig config;
        config.isDora = isSet(json, "use_dora");
        config.hasInputsFirst = isSet(json, "fan_in_fan_out");
        config.m_isRankStabilised = isSet(json, "use_rslora");
        config.m_alpha = json.value("lora_alpha", 8.0);
        config.m_rank = json.value("r", 8.0);
        for (const auto& [key, patterns] :
             {std::pair("alpha_pattern", &config.m_alphas), {"rank_pattern", &config.m_ranks}}) {
            const OrderedJson given = json.value(key, OrderedJson());
            for (const auto& item : given.items())
                patterns->emplace_back(item.key(), item.value().get<double>());
        }
        if (const std::string type = json.value("peft_type", "LORA"); type != "LORA")
            config.m_unsupported = "the type " + type;
        for (const char* key : {"alora_invocation_tokens", "arrow_config", "layer_replication",
                                "target_parameters", "use_bdlora", "use_qalora"}) {
            if (isSet(json, key))
                config.m_unsupported = key;
        }
        const std::string start = jsonText(json.value("init_lora_weights", OrderedJson()));
        if (std::regex_search(start,
                              std::regex("pissa|olora|corda|loftq|lora_ga", std::regex::icase)))
            config.m_baseChange = start;
        return config;
    });
}

double AdapterConfig::alphaOf(const std::string& layer, int64_t rank) const
{
    if (!m_unsupported.empty())
        fail(fileName, " has ", m_unsupported, ", which only PEFT itself can follow");
    constexpr std::string_view wrapper = "base_model.model.";
    const size_t start = layer.find(wrapper);
    const std::string name = start == layer.npos ? layer : layer.substr(start + wrapper.size());
    const auto valueOf = [&](const Patterns& patterns, double usual) {
        for (const auto& [pattern, value] : patterns) {
            if (std::regex_match(name, std::regex(concat(R"((.*\.)?()", pattern, ')'))))
                return value;
        }
        return usual;
    };
    if (const double given = valueOf(m_ranks, m_rank); given != double(rank))
        fail(fileName, " gives ", name, " the rank ", given, ", but its adapter has ", rank,
             ", so it belongs to other weights");
    return valueOf(m_alphas, m_alpha) * (m_isRankStabilised ? std::sqrt(double(rank)) : 1);
}

void AdapterConfig::requireLoadable(bool takesDora) const
{
    if (isDora && !takesDora)
        fail("by its ", fileName,
             " it is a DoRA adapter, which plain LoRA layers cannot hold. Merge it with PEFT, or "
             "open a whole checkpoint of it and use merge_lora");
    if (!m_baseChange.empty())
        fail("by its ", fileName, " it was initialised with ", m_baseChange,
             ", which also changes the base weights. Convert it to plain LoRA with PEFT");
}

} // namespace moduscope
