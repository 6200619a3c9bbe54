#include "model/inspect/key_match.h"

#include "model/inspect/weight_norm.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

namespace moduscope {
namespace {

/// Wrappers that can sit around any submodule, and so anywhere in a name.
bool isInnerWrapper(const std::string& component)
{
    return component == "_orig_mod" || component == "_checkpoint_wrapped_module"
        || component == "_fsdp_wrapped_module";
}

/// The empty prefix, and each run of `module.`, `model.` and `base_model.` that a name starts with.
std::set<std::string> wrapperPrefixes(const Strings& names)
{
    constexpr size_t longest = 28;
    std::set<std::string> prefixes = {""};
    for (const std::string& name : names) {
        for (std::string_view rest = name;
             (rest.starts_with("module.") || rest.starts_with("model.")
              || rest.starts_with("base_model."))
             && name.size() - rest.size() < longest;) {
            rest.remove_prefix(rest.find('.') + 1);
            prefixes.insert(name.substr(0, name.size() - rest.size()));
        }
    }
    return prefixes;
}

std::string withoutEndDots(const std::string& text)
{
    const size_t first = text.find_first_not_of('.');
    return first == text.npos ? "" : text.substr(first, text.find_last_not_of('.') - first + 1);
}

/// A rule that fits the start of some name applies only there, so that `fc` leaves `block.fc`
/// alone.
void applyRenames(const KeyRules& rules, Strings& names, Strings& notes)
{
    std::vector<bool> isRenamed(names.size());
    const std::set<std::string> prefixes = wrapperPrefixes(names);
    for (const auto& rule : rules.rename) {
        const std::string from = withoutEndDots(rule.first);
        const std::string to = withoutEndDots(rule.second);
        const auto placeIn = [&](const std::string& name) {
            return from.empty() ? 0 : concat('.', name, '.').find(concat('.', from, '.'));
        };
        const auto startsWithIt = [&](const std::string& name) {
            return placeIn(name) != name.npos && prefixes.contains(name.substr(0, placeIn(name)));
        };
        const bool onlyAtStart = std::ranges::any_of(names, startsWithIt);
        bool wasUsed = false;
        for (size_t i = 0; i < names.size(); ++i) {
            const size_t place = placeIn(names[i]);
            if (isRenamed[i] || place == std::string::npos
                || (onlyAtStart && !startsWithIt(names[i])))
                continue;
            names[i] = joinPath(joinPath(withoutEndDots(names[i].substr(0, place)), to),
                                withoutEndDots(names[i].substr(place + from.size())));
            wasUsed = isRenamed[i] = true;
        }
        if (!wasUsed)
            notes.push_back(concat("No key has ", inQuotes(rule.first), " to rename."));
    }
}

Strings plainNames(const Network& network)
{
    Strings names;
    for (const Outline::TensorName& name : network.outline().tensorNames())
        names.push_back(withoutInnerWrappers(name.name));
    return names;
}

/// Finds the model's tensor for a key of the file.
class Resolver {
public:
    /// One prefix for all keys: deciding key by key would confuse `model.fc` with `fc`.
    Resolver(const Network& model, const Strings& keys)
    {
        const Strings ours = plainNames(model);
        for (size_t i = 0; i < ours.size(); ++i)
            m_byName.emplace(ours[i], i);
        for (const auto& [name, original] : model.origin().checkpointNames) {
            if (const auto found = m_byName.find(name); found != m_byName.end())
                m_byName.emplace(original, size_t(found->second));
        }

        std::pair<std::string, std::string> best;
        std::ptrdiff_t mostMatches = 0;
        const std::set<std::string> theirPrefixes = wrapperPrefixes(keys);
        for (const std::string& ourPrefix : wrapperPrefixes(ours)) {
            for (const std::string& theirPrefix : theirPrefixes) {
                m_prefixes = {theirPrefix, ourPrefix};
                const auto matches = std::ranges::count_if(
                    keys, [&](const std::string& key) { return find(key).has_value(); });
                if (matches > std::exchange(mostMatches, std::max(mostMatches, matches)))
                    best = m_prefixes;
            }
        }
        m_prefixes = best;
    }

    std::string translated(const std::string& key) const
    {
        return key.starts_with(m_prefixes.first)
            ? m_prefixes.second + key.substr(m_prefixes.first.size())
            : key;
    }

    std::optional<size_t> find(const std::string& key) const
    {
        auto found = m_byName.find(translated(key));
        // PyTorch also loads the keys of the old weight_norm into its parametrization.
        if (found == m_byName.end())
            found = m_byName.find(parametrizedName(translated(key)));
        return found == m_byName.end() ? std::nullopt : std::optional(found->second);
    }

    void report(Strings& notes) const
    {
        if (!m_prefixes.first.empty())
            notes.push_back(concat("The prefix ", inQuotes(m_prefixes.first),
                                   " was stripped from the file's keys."));
        if (!m_prefixes.second.empty())
            notes.push_back(concat("The model's prefix ", inQuotes(m_prefixes.second),
                                   " was added to the file's keys."));
    }

private:
    std::unordered_map<std::string, size_t> m_byName;
    /// What is taken off a key, and what is put in its place.
    std::pair<std::string, std::string> m_prefixes;
};

bool isSkipped(const std::vector<Glob>& patterns, std::string_view name)
{
    for (; !name.empty(); name = parentPath(name)) {
        if (std::ranges::any_of(patterns,
                                [&](const Glob& pattern) { return pattern.matches(name); }))
            return true;
    }
    return false;
}

/// Whether the selection covers the module in which a tensor of this name would be.
bool wouldBeSelected(const Network& model, const Selection* selection, std::string_view name)
{
    std::optional<size_t> node;
    while (!node)
        node = model.outline().findNode(std::string(name = parentPath(name)));
    return selection == nullptr || selection->covered[*node];
}

bool isOptional(std::string_view name)
{
    return name.ends_with("_extra_state") || name.ends_with("num_batches_tracked");
}

/// load_state_dict takes a vector of one for a scalar, as old versions had no scalars.
bool shapesAgree(const Shape& ours, const Shape& theirs)
{
    return ours == theirs || (ours.empty() && theirs == Shape{1});
}

} // namespace

std::string withoutInnerWrappers(const std::string& name)
{
    if (name.find("_mod") == std::string::npos)
        return name;
    Strings components = split(name, '.');
    std::erase_if(components, isInnerWrapper);
    return join(components, ".");
}

KeyMatch::KeyMatch(const Network& model, const Network& file, const KeyRules& rules,
                   const Selection* selection)
{
    const auto& ours = model.outline().tensorNames();
    const auto& theirs = file.outline().tensorNames();
    Strings keys = plainNames(file);
    if (!std::ranges::equal(keys, theirs, {}, {}, &Outline::TensorName::name))
        notes.emplace_back("Wrappers such as '_orig_mod.' were stripped from the file's keys.");
    applyRenames(rules, keys, notes);
    const Resolver resolver(model, keys);
    resolver.report(notes);
    std::vector<Glob> patterns;
    for (const std::string& pattern : rules.skip)
        patterns.emplace_back(withoutEndDots(pattern));

    std::vector<const Outline::TensorName*> sources(ours.size());
    for (size_t i = 0; i < theirs.size(); ++i) {
        const std::string name = resolver.translated(keys[i]);
        if (const auto place = resolver.find(keys[i]); place && sources[*place] == nullptr)
            sources[*place] = &theirs[i];
        else if (isSkipped(patterns, name) || isSkipped(patterns, theirs[i].name))
            skipped.push_back(theirs[i].name);
        else if (wouldBeSelected(model, selection, name) && file.tensor(theirs[i].tensor).persistent
                 && !name.ends_with("_extra_state"))
            unexpected.push_back(theirs[i].name);
    }

    std::unordered_set<TensorId> present;
    for (size_t i = 0; i < ours.size(); ++i) {
        if (sources[i] != nullptr)
            present.insert(ours[i].tensor);
    }
    for (size_t i = 0; i < ours.size(); ++i) {
        const TensorEntry& entry = model.tensor(ours[i].tensor);
        if (selection != nullptr && !selection->tensors[i])
            continue;
        if (isSkipped(patterns, ours[i].name)
            || (sources[i] != nullptr && isSkipped(patterns, sources[i]->name))) {
            skipped.push_back(ours[i].name);
        } else if (sources[i] != nullptr) {
            const bool fits =
                shapesAgree(entry.value.shape(), file.tensor(sources[i]->tensor).value.shape());
            (fits ? matched : misshapen).push_back({ours[i].name, sources[i]->name});
        } else if (entry.persistent && !present.contains(ours[i].tensor)
                   && !isOptional(ours[i].name)) {
            missing.push_back(ours[i].name);
        }
    }
}

Strings KeyMatch::shapeConflicts(const Network& model, const Network& file) const
{
    Strings conflicts;
    for (const Pair& pair : misshapen) {
        conflicts.push_back(concat(
            pair.ours, " is ", shapeText(model.tensor(pair.ours).value.shape()), " here and ",
            shapeText(file.tensor(pair.theirs).value.shape()), " in the file"));
    }
    return conflicts;
}

} // namespace moduscope
