#include "model/import/architecture_index.h"

#include "model/base/checksum.h"
#include "model/inspect/key_match.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

const std::vector<IndexEntry>& indexEntries()
{
    static const std::vector<IndexEntry> entries = [] {
        constexpr std::string_view table =
#include "architecture_index.inc"
            ;
        const auto list = [](const std::string& text) {
            return text.empty() ? Strings() : split(text, ',');
        };
        std::vector<IndexEntry> all;
        for (const std::string& line : split(table, '\n')) {
            if (const Strings cells = split(line, '\t'); !line.empty())
                all.push_back({cells.at(0), std::stoull(cells.at(1), nullptr, 16),
                               std::stoul(cells.at(2)), std::stoull(cells.at(3), nullptr, 16),
                               std::stoi(cells.at(4)), cells.at(5) == "1", list(cells.at(6)),
                               list(cells.at(7))});
        }
        return all;
    }();
    return entries;
}

bool couldBeOfLayer(const std::string& name, const Tensor& value)
{
    constexpr int64_t mostChannels = 4; // of a mean that a wrapper subtracts
    const Strings words = split(lowercase(name.substr(0, name.find('.'))), '_');
    const auto isCopy = [](const std::string& word) { return word == "ema" || word == "teacher"; };
    return std::ranges::none_of(words, isCopy)
        && ((value.shape().size() > 1 && value.elementCount() > mostChannels)
            || name.ends_with(".bias") || name.ends_with(".running_mean"));
}

uint64_t hashOfText(const std::string& text)
{
    return Checksum().add(text).number();
}

/// The sum of a hash for each name, from which those of a head can be taken out again.
class NameSum {
public:
    void add(const std::string& name, const std::string& text)
    {
        if (const auto [at, isNew] = m_hashes.emplace(name + '.', hashOfText(text)); isNew)
            m_sum += at->second;
    }

    /// The sum and the count.
    std::pair<uint64_t, size_t> without(const Strings& heads) const
    {
        std::pair rest(m_sum, m_hashes.size());
        for (const std::string& head : heads) {
            for (auto at = m_hashes.lower_bound(head + '.');
                 at != m_hashes.end() && at->first.starts_with(head + '.'); ++at)
                rest = {rest.first - at->second, rest.second - 1};
        }
        return rest;
    }

private:
    std::map<std::string, uint64_t> m_hashes;
    uint64_t m_sum = 0;
};

/// Those of a state dict's `_metadata`, or of a pickled model.
Strings modulePathsOf(const Network& weights)
{
    Strings paths;
    for (const auto& [path, version] : weights.origin().moduleVersions)
        paths.push_back(withoutInnerWrappers(path));
    for (const Outline::Node& node : weights.outline().nodes()) {
        if (!node.module->qualifiedType.empty())
            paths.push_back(withoutInnerWrappers(node.path));
    }
    return paths;
}

void lookUpBelow(const Network& weights, const std::string& prefix, std::vector<Resemblance>& found)
{
    std::map<std::string, Shape> shapes;
    NameSum tensors;
    for (const Outline::TensorName& tensor : weights.outline().tensorNames()) {
        const TensorEntry& entry = weights.tensor(tensor.tensor);
        std::string name = withoutInnerWrappers(tensor.name);
        if (!name.starts_with(prefix) || name.ends_with("num_batches_tracked") || !entry.persistent)
            continue;
        name.erase(0, prefix.size());
        tensors.add(name, name + shapeText(shapes[name] = entry.value.shape()));
    }
    NameSum modules;
    for (const std::string& path : modulePathsOf(weights)) {
        if (path.starts_with(prefix) && !path.empty())
            modules.add(path.substr(prefix.size()), path.substr(prefix.size()));
    }

    for (const IndexEntry& entry : indexEntries()) {
        auto [sum, count] = tensors.without(entry.heads);
        if (count != entry.count)
            continue;
        for (const std::string& stem : entry.stems) {
            if (Shape shape = shapes[stem]; shape.size() > 1) {
                sum -= hashOfText(stem + shapeText(shape));
                shape[1] = 0;
                sum += hashOfText(stem + shapeText(shape));
            }
        }
        found.push_back(
            {&entry, sum == entry.tensors, modules.without(entry.heads).first == entry.modules});
    }
}

} // namespace

const IndexEntry* indexEntryOf(std::string_view spec)
{
    const auto found =
        std::ranges::find(indexEntries(), spec.substr(0, spec.find('.')), &IndexEntry::spec);
    return found == indexEntries().end() ? nullptr : &*found;
}

Strings prefixesOf(const Network& weights)
{
    std::set<std::string> names;
    for (const Outline::TensorName& tensor : weights.outline().tensorNames()) {
        if (const std::string name = withoutInnerWrappers(tensor.name);
            couldBeOfLayer(name, weights.tensor(tensor.tensor).value))
            names.insert(name);
    }
    Strings prefixes = {""};
    if (names.empty())
        return prefixes;
    // What the first and the last of sorted names share, all do.
    const std::string& first = *names.begin();
    for (size_t dot = first.find('.');
         dot != first.npos && names.rbegin()->starts_with(first.substr(0, dot + 1));
         dot = first.find('.', dot + 1))
        prefixes.push_back(first.substr(0, dot + 1));
    return prefixes;
}

std::vector<Resemblance> lookUp(const Network& weights)
{
    constexpr size_t mostTensors = 20'000;
    constexpr size_t mostPrefixes = 6;
    std::vector<Resemblance> found;
    Strings prefixes =
        weights.outline().tensorNames().size() > mostTensors ? Strings() : prefixesOf(weights);
    prefixes.resize(std::min(prefixes.size(), mostPrefixes));
    for (const std::string& prefix : prefixes)
        lookUpBelow(weights, prefix, found);
    return found;
}

} // namespace moduscope
