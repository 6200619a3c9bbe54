#include "model/transforms/recipe.h"

#include "model/base/atomic_file.h"
#include "model/base/checksum.h"
#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/limits.h"
#include "model/transforms/transform.h"

namespace moduscope {
namespace {

constexpr int recipeVersion = 1;

using Form = OptionSpec::Form;

Form formOf(const std::string& op, const std::string& key)
{
    const std::vector<OptionSpec>& options = transformNamed(op).options;
    const auto found = std::ranges::find(options, key, &OptionSpec::name);
    return found == options.end() ? Form::Plain : found->form;
}

std::string collectionFrom(const std::string& key, Form form, const OrderedJson& value)
{
    try {
        if (form == Form::List)
            return listText(value.get<Strings>());
        if (value.is_array())
            return pairsText(value.get<Pairs>());
        Pairs pairs;
        for (const auto& item : value.items())
            pairs.emplace_back(item.key(), item.value().get<std::string>());
        return pairsText(pairs);
    } catch (const OrderedJson::exception&) {
        fail(inQuotes(key),
             form == Form::List ? R"( must be a list such as ["fc"])"
                                : R"( must be an object such as {"old": "new"})");
    }
}

OrderedJson optionJson(Form form, const OptionValue& value)
{
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && form == Form::List)
        return parseList(*text);
    if (text != nullptr && form == Form::Indices)
        return parseIndices(*text);
    if (text == nullptr || form != Form::Pairs)
        return std::visit([](const auto& plain) { return OrderedJson(plain); }, value);
    OrderedJson pairs = OrderedJson::object();
    for (const auto& [from, to] : parsePairs(*text))
        pairs.emplace(from, to);
    return pairs;
}

/// A recipe and its files can move together. A file that is not beside it is looked for as given.
void resolvePaths(Recipe& recipe, const std::filesystem::path& folder)
{
    for (Step& step : recipe) {
        for (auto& [key, value] : step.options) {
            auto* path = OptionSpec{.form = formOf(step.op, key)}.isPath()
                ? std::get_if<std::string>(&value)
                : nullptr;
            if (std::error_code ignored; path != nullptr && !path->empty()
                && std::filesystem::exists(folder / *path, ignored))
                *path = folder / *path;
        }
    }
}

/// The files that must stay with a recipe are copied beside it, under names that tell their
/// content.
void takeFilesAlong(Recipe& recipe, const std::filesystem::path& path,
                    const std::filesystem::path& passing)
{
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    for (Step& step : recipe) {
        for (const OptionSpec& spec : transformNamed(step.op).options) {
            if (!spec.isPath() || !step.options.contains(spec.name))
                continue;
            auto& name = std::get<std::string>(step.options.at(spec.name));
            const std::filesystem::path source = std::filesystem::absolute(name);
            if (std::error_code ignored;
                !spec.travels && !equivalent(source.parent_path(), passing, ignored))
                continue;
            if (std::error_code ignored; !step.enabled && !exists(source, ignored))
                continue; // it is off, perhaps for that very reason
            inContext(source.string(), [&] {
                const std::string checksum = sha256Of(source);
                if (const auto known = step.options.find("sha256");
                    known != step.options.end() && known->second != OptionValue(checksum))
                    fail("it has changed since the step was made");
                name = source.filename();
                if (std::filesystem::equivalent(source.parent_path(), folder))
                    return;
                name = concat(path.stem().string(), '-', checksum.substr(0, 12),
                              source.extension().string());
                AtomicFile copy(folder / name);
                copy.write([&](std::ostream& stream) { stream << openForReading(source).rdbuf(); });
                copy.commit();
            });
        }
    }
}

OptionValue optionFrom(const std::string& op, const std::string& key, const OrderedJson& value)
{
    if ((value.is_array() || value.is_number()) && formOf(op, key) == Form::Indices) {
        Strings items;
        for (const OrderedJson& item : value)
            items.push_back(item.is_string() ? item.get<std::string>() : jsonText(item));
        return listText(items);
    }
    if (value.is_structured()) {
        if (const Form form = formOf(op, key); form == Form::List || form == Form::Pairs)
            return collectionFrom(key, form, value);
    }
    if (value.is_boolean())
        return value.get<bool>();
    if (value.is_number())
        return value.get<double>();
    if (!value.is_string())
        fail(inQuotes(key), " must be text, a number, true or false");
    return value.get<std::string>();
}

Step stepFrom(const OrderedJson& json)
{
    if (!json.is_object() || !json.contains("op") || !json.at("op").is_string())
        fail(R"(a step is an object with an "op", such as {"op": "freeze"})");
    Step step{.op = json.at("op").get<std::string>()};
    for (const auto& item : json.items()) {
        const OrderedJson& value = item.value();
        if (item.key() == "op" || value.is_null())
            continue;
        if (item.key() == "select" && !value.is_string())
            fail("'select' must be text");
        if ((item.key() == "leaf_only" || item.key() == "enabled") && !value.is_boolean())
            fail(inQuotes(item.key()), " must be true or false");

        if (item.key() == "select")
            step.select = value.get<std::string>();
        else if (item.key() == "leaf_only")
            step.leafOnly = value.get<bool>();
        else if (item.key() == "enabled")
            step.enabled = value.get<bool>();
        else
            step.options[item.key()] = optionFrom(step.op, item.key(), value);
    }
    inContext(step.op, [&] { checkedOptions(step); });
    return step;
}

} // namespace

Recipe parseRecipe(std::string_view text)
{
    const OrderedJson json = parseJson(text);
    if (!json.is_object() || !json.contains("steps") || !json.at("steps").is_array())
        fail(R"(a recipe looks like {"version": 1, "steps": [...]})");
    const OrderedJson version = json.value("version", OrderedJson(recipeVersion));
    if (version.is_number() && version > recipeVersion)
        fail("the recipe has version ", version, ", which needs a newer Moduscope");
    if (version != recipeVersion)
        fail("'version' must be the number ", recipeVersion);

    checkLimit(std::ssize(json.at("steps")), limit::steps, "steps");
    Recipe recipe;
    for (const OrderedJson& step : json.at("steps"))
        recipe.push_back(
            inContext(concat("step ", recipe.size() + 1), [&] { return stepFrom(step); }));
    return recipe;
}

std::string recipeText(const Recipe& recipe)
{
    OrderedJson steps = OrderedJson::array();
    for (const Step& step : recipe) {
        OrderedJson json = {{"op", step.op}, {"select", step.select}};
        if (step.leafOnly)
            json["leaf_only"] = true;
        if (!step.enabled)
            json["enabled"] = false;
        for (const auto& option : step.options)
            json[option.first] = optionJson(formOf(step.op, option.first), option.second);
        steps.push_back(std::move(json));
    }
    return jsonText(OrderedJson{{"version", recipeVersion}, {"steps", steps}}, 2) + '\n';
}

Recipe loadRecipe(const std::filesystem::path& path)
{
    Recipe recipe = inContext(path.string(), [&] { return parseRecipe(readText(path)); });
    resolvePaths(recipe, std::filesystem::absolute(path).parent_path());
    return recipe;
}

void saveRecipe(const Recipe& recipe, const std::filesystem::path& path,
                const std::filesystem::path& passing)
{
    inContext(path.string(), [&] {
        AtomicFile file(path);
        Recipe saved = recipe;
        takeFilesAlong(saved, path, passing);
        file.write([&](std::ostream& stream) { stream << recipeText(saved); });
        file.commit();
    });
}

} // namespace moduscope
